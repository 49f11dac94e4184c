/* Where a program waited, by its own functions: those of the C library would be the same in every program. */
#pragma once

#include "flame/flame_tree.h"

struct wait_site {
	const struct label *function;
	const struct label
		*call; /* the system's function that it blocked in; NULL if that is itself, or none */
	bool is_preempted;
	uint64_t period;
};

struct wait_sites {
	struct wait_site *items;
	size_t len, cap;
};

/* The longest first; there are some only with --wall. Returns false when memory runs out. */
MUST_CHECK bool wait_sites_find(const struct flame_tree *tree, struct wait_sites *sites);
/* Likewise, from where the program came to `callee` for the samples that were taken in that.
 * NULL stands for the kernel, the system's libraries and whatever generated code calls. */
MUST_CHECK bool wait_sites_find_callers(const struct flame_tree *tree, const struct label *callee,
					struct wait_sites *sites);
