#include "view/weighted_keys.h"

bool weighted_keys_add(struct weighted_keys *table, const uint32_t *key, size_t words, struct weight weight)
{
	if (UNLIKELY(!vec_reserve(&table->queued_keys, table->queued_keys.len + words)))
		return false;
	interner_prefetch(&table->keys, key, words * sizeof(*key));
	memcpy(table->queued_keys.items + table->queued_keys.len, key, words * sizeof(*key));
	table->queued_keys.len += words;
	table->queue[table->queued++] = (struct queued_weight){ weight, words };
	return table->queued < PREFETCH_DISTANCE || weighted_keys_settle(table);
}

uint32_t weighted_keys_add_now(struct weighted_keys *table, const uint32_t *key, size_t words,
			       struct weight weight)
{
	uint32_t id = interner_add(&table->keys, key, words * sizeof(*key));
	if (UNLIKELY(!id || !vec_cover(&table->weights, id)))
		return 0;
	weight_add(&table->weights.items[id], weight);
	return id;
}

bool weighted_keys_settle(struct weighted_keys *table)
{
	size_t count = table->queued;
	table->queued = table->queued_keys.len = 0;
	const uint32_t *key = table->queued_keys.items;
	for (size_t i = 0; i < count; key += table->queue[i++].words)
		if (UNLIKELY(!weighted_keys_add_now(table, key, table->queue[i].words,
						    table->queue[i].weight)))
			return false;
	return true;
}

void weighted_keys_release(struct weighted_keys *table)
{
	interner_release(&table->keys);
	vec_release(&table->weights);
	vec_release(&table->queued_keys);
}
