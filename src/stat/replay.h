/* Prints the counts that a recording holds. */
#pragma once

#include "base/file.h"
#include "stat/options.h"

/*
 * Only the options' layout and notifier are used. Where the layout does not split the counts, they are split
 * as they were when recorded. A damaged recording is printed as far as it goes.
 */
MUST_CHECK struct wick_error *stat_replay(const char *path, bool force, const struct stat_options *options,
					  struct sink *output);
