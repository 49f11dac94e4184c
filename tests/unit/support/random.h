/* Random numbers that are the same in every run and on every machine. */
#pragma once

#include <stdint.h>

struct random {
	uint64_t state; /* the seed */
};

/* A linear congruential generator, whose weak low bits are mixed with the strong high ones. */
static inline uint64_t random_word(struct random *random)
{
	random->state = random->state * UINT64_C(6364136223846793005) + 1;
	uint64_t mixed = (random->state ^ random->state >> 32) * UINT64_C(0x9e3779b97f4a7c15);
	return mixed ^ mixed >> 29;
}

static inline uint32_t random_below(struct random *random, uint64_t limit)
{
	return (uint32_t)(random_word(random) % limit);
}

/* Small numbers are as likely as large ones. */
static inline uint64_t random_magnitude(struct random *random)
{
	unsigned shift = random_below(random, 64);
	return random_word(random) >> shift;
}
