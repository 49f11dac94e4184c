/* What a fresh profile does not show of a program's run, by the kernel's own account of that. */
#pragma once

#include "flame/flame_tree.h"

/* The kernel splits CPU time by its ticks, which says little of less. */
#define NOTABLE_CPU_TIME (NS_PER_SECOND / 10)

/* In nanoseconds. The times on a CPU include the children that were waited for. */
struct lifetime {
	uint64_t elapsed, user, system;
	bool is_whole; /* it was recorded with all its children, up to an end of its own */
};

/* Each completes "not shown:". `life` is zero where there is no account; `threads` have samples. */
void blind_spots_find(const struct flame_tree *tree, struct lifetime life, uint64_t threads,
		      struct diagnosis *spots);

/* The remedy may be NULL. */
static inline struct symptom blind_spot(const char *remedy)
{
	return (struct symptom){ GRAVITY_FAULT, .remedy = remedy };
}
