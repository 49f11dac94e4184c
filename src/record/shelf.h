/* The finished files of a recording that have the time in their names. */
#pragma once

#include "record/options.h"

/* Zero it. */
struct shelf {
	VEC(char *) paths; /* oldest first */
	uint64_t latest;   /* of those times, in hundredths of a second */
};

/* Renames the output, and removes the files that are too many. `path` lives until the next call. */
MUST_CHECK struct wick_error *shelf_add(struct shelf *shelf, const struct record_options *options,
					const char **path);
void shelf_release(struct shelf *shelf);
