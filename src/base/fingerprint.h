/*
 * What tells a binary from all others where 20 bytes of build ID cannot: a hash of the whole file if it has
 * no ID, and of the whole ID if that is longer. Recordings and the store hold these, so the hash is fixed
 * for good: it is MurmurHash3, x64, 128 bits, seed 0.
 */
#pragma once

#include "base/build_id.h"

/* All zeros when there is none. */
struct fingerprint {
	uint8_t bytes[16];
};

/* A zeroed one has taken in nothing. */
struct fingerprinter {
	uint64_t state[2], length;
};

/* Every piece but the last is a multiple of 16 bytes. */
void fingerprinter_add(struct fingerprinter *hash, const void *bytes, size_t size);
struct fingerprint fingerprinter_finish(struct fingerprinter hash);

/* The fingerprint in the shape of a build ID, under which its binary is filed. Empty if there is none. */
struct build_id fingerprint_as_id(const struct fingerprint *fingerprint);
/* The reverse. None for a real build ID. */
struct fingerprint fingerprint_in_id(const struct build_id *id);

static inline bool fingerprint_equal(const struct fingerprint *a, const struct fingerprint *b)
{
	return !memcmp(a->bytes, b->bytes, sizeof(a->bytes));
}

static inline bool fingerprint_is_known(const struct fingerprint *fingerprint)
{
	return !fingerprint_equal(fingerprint, &(struct fingerprint){ { 0 } });
}
