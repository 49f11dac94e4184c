/*
 * Sums weights by key, where a key is a string of words. Finding a key is likely to miss the cache, so
 * additions wait in a short queue while their places in the table are fetched. A zeroed table is empty.
 */
#pragma once

#include "base/interner.h"
#include "base/weight.h"

struct queued_weight {
	struct weight weight;
	size_t words;
	uint64_t hash;
};

struct weighted_keys {
	struct interner keys;
	VEC(struct weight) weights; /* by id */
	struct queued_weight queue[PREFETCH_DISTANCE];
	size_t queued;
	VEC(uint32_t) queued_keys;
};

/* These return false when memory runs out. */
MUST_CHECK bool weighted_keys_add(struct weighted_keys *table, const uint32_t *key, size_t words,
				  struct weight weight);
/* Passes the queue by, and returns the key's id, or 0. */
MUST_CHECK uint32_t weighted_keys_add_now(struct weighted_keys *table, const uint32_t *key, size_t words,
					  struct weight weight);
/* Call it before reading `keys` or `weights`. */
MUST_CHECK bool weighted_keys_settle(struct weighted_keys *table);
void weighted_keys_release(struct weighted_keys *table);
