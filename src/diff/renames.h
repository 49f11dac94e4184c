/*
 * Two builds of a program often have two names, such as "server-old" and "server". A binary or a command
 * that only the baseline has is taken for one that only the other side has, if they share their functions.
 */
#pragma once

#include "diff/trial.h"
#include "tally/tally.h"

/* Of the catalog's strings. */
struct rename {
	const char *before, *after;
};

struct renames {
	struct rename *items;
	size_t len, cap;
};

struct rename_search {
	const struct tally *tally; /* by recording */
	size_t baselines;
	bool is_wanted; /* otherwise what is found is only told */
};

/*
 * These tell the user what they find, and return false when memory runs out. The first also tells of
 * binaries whose code cannot be matched for want of names.
 */
MUST_CHECK bool renames_find_binaries(struct renames *renames, const struct rename_search *search);
MUST_CHECK bool renames_find_commands(struct renames *renames, const struct rename_search *search);

static inline const char *renamed(const struct renames *renames, const char *name)
{
	vec_each(rename, renames)
		if (rename->before == name)
			return rename->after;
	return name;
}
