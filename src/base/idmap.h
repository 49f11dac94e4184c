/* A hash map from 64-bit keys to non-zero 32-bit ids. A zeroed map is empty. */
#pragma once

#include "base/macros.h"

struct __attribute__((packed, aligned(4))) idmap_slot {
	uint64_t key;
	uint32_t id; /* 0 marks a free slot */
};

struct idmap {
	struct idmap_slot *slots;
	size_t mask, count;
};

static ALWAYS_INLINE uint64_t hash_word(uint64_t word)
{
	__extension__ unsigned __int128 product = (unsigned __int128)word * UINT64_C(0x9e3779b97f4a7c15);
	return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

/* The slot that holds `key`, or the free one where it belongs. The map must have slots. */
static ALWAYS_INLINE struct idmap_slot *idmap_probe(const struct idmap *map, uint64_t key)
{
	size_t at = hash_word(key) & map->mask;
	while (map->slots[at].key != key && map->slots[at].id)
		at = (at + 1) & map->mask;
	return &map->slots[at];
}

/* Returns 0 when the key is absent. */
static ALWAYS_INLINE uint32_t idmap_get(const struct idmap *map, uint64_t key)
{
	return LIKELY(map->slots) ? idmap_probe(map, key)->id : 0;
}

static ALWAYS_INLINE void idmap_prefetch(const struct idmap *map, uint64_t key)
{
	if (LIKELY(map->slots))
		__builtin_prefetch(&map->slots[hash_word(key) & map->mask]);
}

/* Adds or replaces. Returns false when memory runs out. */
MUST_CHECK bool idmap_put(struct idmap *map, uint64_t key, uint32_t id);
/* Makes room for `count` keys in all. */
MUST_CHECK bool idmap_reserve(struct idmap *map, size_t count);
void idmap_release(struct idmap *map);
