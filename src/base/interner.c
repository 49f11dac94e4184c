#include "base/interner.h"

static ALWAYS_INLINE uint64_t word_at(const char *bytes)
{
	uint64_t word;
	memcpy(&word, bytes, sizeof(word));
	return word;
}

/* Two lanes take turns, so that neither waits for the other's product. The last words may overlap. */
static uint64_t hash_bytes(const char *bytes, size_t size)
{
	uint64_t even = size, odd = 0;
	if (size < sizeof(uint64_t)) {
		while (size--)
			odd = odd << 8 | (uint8_t)*bytes++;
		return hash_word(hash_word(even) ^ odd);
	}
	const char *last = bytes + size - sizeof(uint64_t);
	for (; bytes < last; bytes += 2 * sizeof(uint64_t)) {
		even = hash_word(even ^ word_at(bytes)) + 1;
		odd = hash_word(odd ^ word_at(MIN(bytes + sizeof(uint64_t), last))) + 1;
	}
	return hash_word(hash_word(even ^ word_at(last)) + odd);
}

/* Keys whose hashes collide take the following hash values. Leaves the one that was reached in *hash. */
static uint32_t search(const struct interner *interner, const void *bytes, size_t size, uint64_t *hash)
{
	for (;; ++*hash) {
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
	uint64_t hash = hash_bytes(bytes, size);
	return search(interner, bytes, size, &hash);
}

uint32_t interner_add(struct interner *interner, const void *bytes, size_t size)
{
	return interner_add_hashed(interner, bytes, size, hash_bytes(bytes, size));
}

uint32_t interner_add_hashed(struct interner *interner, const void *bytes, size_t size, uint64_t hash)
{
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

uint64_t interner_prefetch(const struct interner *interner, const void *bytes, size_t size)
{
	uint64_t hash = hash_bytes(bytes, size);
	idmap_prefetch(&interner->by_hash, hash);
	return hash;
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
