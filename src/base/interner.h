/*
 * Gives each distinct byte string a dense id, from 1, and keeps one copy of it. A struct used as a
 * key must have no padding. A zeroed interner is empty.
 */
#pragma once

#include <string.h>

#include "base/arena.h"
#include "base/idmap.h"
#include "base/vec.h"

struct interned {
	const void *bytes; /* aligned to 8 and followed by a NUL; never moves */
	size_t size;
};

struct interner {
	VEC(struct interned) keys; /* by id - 1 */
	struct idmap by_hash;
	struct arena copies;
};

/* Returns 0 when memory runs out. */
MUST_CHECK uint32_t interner_add(struct interner *interner, const void *bytes, size_t size);
/* Returns 0 when the key was never added. */
uint32_t interner_find(const struct interner *interner, const void *bytes, size_t size);
/* Starts to fetch what adding or finding the key will need first. Returns the key's hash. */
uint64_t interner_prefetch(const struct interner *interner, const void *bytes, size_t size);
MUST_CHECK uint32_t interner_add_hashed(struct interner *interner, const void *bytes, size_t size,
					uint64_t hash);
/* Makes room for `count` keys in all. */
MUST_CHECK bool interner_reserve(struct interner *interner, size_t count);
void interner_release(struct interner *interner);

static inline const void *interner_key(const struct interner *interner, uint32_t id)
{
	return interner->keys.items[id - 1].bytes;
}

/* The id that a key with this hash most likely has, or 0. Good only for prefetching. */
static inline uint32_t interner_guess(const struct interner *interner, uint64_t hash)
{
	return idmap_get(&interner->by_hash, hash);
}

/* The one copy of `string`, so that equal strings are equal pointers. NULL when memory runs out. */
static inline const char *interner_string(struct interner *interner, const char *string)
{
	uint32_t id = interner_add(interner, string, strlen(string));
	return id ? interner_key(interner, id) : NULL;
}
