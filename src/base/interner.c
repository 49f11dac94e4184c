#include "base/interner.h"

static uint64_t hash_bytes(const char *bytes, size_t size)
{
	uint64_t hash = size, word;
	for (; size >= sizeof(word); bytes += sizeof(word), size -= sizeof(word)) {
		memcpy(&word, bytes, sizeof(word));
		hash = hash_word(hash ^ word) + 1;
	}
	for (word = 0; size; size--)
		word = word << 8 | (uint8_t)*bytes++;
	return hash_word(hash ^ word);
}

/* Keys whose hashes collide take the following hash values. Leaves the one that was reached in *hash. */
static uint32_t search(const struct interner *interner, const void *bytes, size_t size, uint64_t *hash)
{
	for (*hash = hash_bytes(bytes, size);; ++*hash) {
		uint32_t id = idmap_get(&interner->by_hash, *hash);
		if (!id)
			return 0;
		const struct interned *key = &interner->keys.items[id - 1];
		if (key->size == size && (!size || !memcmp(key->bytes, bytes, size)))
			return id;
	}
}

uint32_t interner_find(const struct interner *interner, const void *bytes, size_t size)
{
	uint64_t hash;
	return search(interner, bytes, size, &hash);
}

uint32_t interner_add(struct interner *interner, const void *bytes, size_t size)
{
	uint64_t hash;
	uint32_t id = search(interner, bytes, size, &hash);
	if (id)
		return id;
	struct interned key = { arena_copy(&interner->copies, bytes, size), size };
	id = (uint32_t)(interner->keys.len + 1);
	if (!id || !key.bytes || !vec_reserve(&interner->keys, id) ||
	    !idmap_put(&interner->by_hash, hash, id))
		return 0;
	interner->keys.items[interner->keys.len++] = key;
	return id;
}

void interner_prefetch(const struct interner *interner, const void *bytes, size_t size)
{
	idmap_prefetch(&interner->by_hash, hash_bytes(bytes, size));
}

bool interner_reserve(struct interner *interner, size_t count)
{
	return vec_reserve(&interner->keys, count) && idmap_reserve(&interner->by_hash, count);
}

void interner_release(struct interner *interner)
{
	vec_release(&interner->keys);
	idmap_release(&interner->by_hash);
	arena_release(&interner->copies);
}
