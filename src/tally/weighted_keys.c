#include "tally/weighted_keys.h"

bool weighted_keys_add(struct weighted_keys *table, const uint32_t *key, size_t words, struct weight weight)
{
	if (UNLIKELY(!vec_reserve(&table->queued_keys, table->queued_keys.len + words)))
		return false;
	uint64_t hash = interner_prefetch(&table->keys, key, words * sizeof(*key));
	memcpy(table->queued_keys.items + table->queued_keys.len, key, words * sizeof(*key));
	table->queued_keys.len += words;
	table->queue[table->queued++] = (struct queued_weight){ weight, words, hash };
	return table->queued < PREFETCH_DISTANCE || weighted_keys_settle(table);
}

static ALWAYS_INLINE uint32_t add_weight(struct weighted_keys *table, uint32_t id, struct weight weight)
{
	if (UNLIKELY(!id || !vec_cover(&table->weights, id)))
		return 0;
	weight_add(&table->weights.items[id], weight);
	return id;
}

uint32_t weighted_keys_add_now(struct weighted_keys *table, const uint32_t *key, size_t words,
			       struct weight weight)
{
	return add_weight(table, interner_add(&table->keys, key, words * sizeof(*key)), weight);
}

/* A hash leads to an id, that to an entry, and that to the key. Each step is taken for all at once. */
static void prefetch_known(const struct weighted_keys *table)
{
	uint32_t ids[PREFETCH_DISTANCE];
	size_t count = 0;
	for (size_t i = 0; i < table->queued; i++)
		count += !!(ids[count] = interner_guess(&table->keys, table->queue[i].hash));
	for (size_t i = 0; i < count; i++) {
		const struct interned *key = &table->keys.keys.items[ids[i] - 1];
		__builtin_prefetch(key->bytes);
		__builtin_prefetch((const char *)key->bytes + key->size);
		__builtin_prefetch(&table->weights.items[ids[i]]);
	}
}

bool weighted_keys_settle(struct weighted_keys *table)
{
	prefetch_known(table);
	size_t count = table->queued;
	table->queued = table->queued_keys.len = 0;
	const uint32_t *key = table->queued_keys.items;
	for (const struct queued_weight *next = table->queue; count--; key += next++->words) {
		uint32_t id = interner_add_hashed(&table->keys, key, next->words * sizeof(*key), next->hash);
		if (UNLIKELY(!add_weight(table, id, next->weight)))
			return false;
	}
	return true;
}

void weighted_keys_release(struct weighted_keys *table)
{
	interner_release(&table->keys);
	vec_release(&table->weights);
	vec_release(&table->queued_keys);
}
