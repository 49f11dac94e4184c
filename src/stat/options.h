/* What to count, for how long, and how to show it. */
#pragma once

#include <locale.h>

#include "event/selection.h"
#include "target/choice.h"

/* What gets a line of its own for each event. */
enum grouping {
	BY_NOTHING,
	BY_THREAD,
	BY_CPU,
	BY_CORE, /* this one and the rest gather several CPUs */
	BY_CACHE,
	BY_CLUSTER,
	BY_DIE,
	BY_SOCKET,
	BY_NODE,
};

#define DELAY_UNTIL_TOLD (-1)
#define RUN_FOREVER 0

struct stat_layout {
	enum grouping grouping;
	int32_t cache_level;
	const char *separator; /* for CSV; borrowed */
	bool is_json;
	bool only_figures, hides_zeros, shows_missing, merges_core_kinds, lists_runs;
	bool is_unscaled;
	bool has_summary, has_unlabelled_summary, clears_screen;
	bool groups_digits;
	locale_t locale; /* of the numbers in text, or 0; borrowed */
};

/* Zero it and set `runs` and the scope. Times are in ms, and strings are borrowed. */
struct stat_options {
	struct event_scope scope; /* its kernel and notifier serve for everything */
	struct selection selection;
	struct string_list figures; /* names of figures and of sets of them */
	unsigned detail;
	bool counts_nothing, only_user, only_kernel;

	struct target_options target;
	const char *each_cgroup; /* names or patterns, with commas between */

	uint64_t runs;
	int64_t delay;
	uint64_t timeout, interval, most_intervals;
	const char *before, *after; /* shell commands around each run */
	bool syncs;

	const char *recording;	    /* where the counts are stored too, or NULL */
	char *const *own_arguments; /* for its header; ends with NULL */

	struct stat_layout layout;
};

static inline bool stat_takes_stdout(const struct stat_options *options)
{
	return options->recording && !strcmp(options->recording, "-");
}

/* These refuse options that contradict each other. */
MUST_CHECK struct wick_error *stat_layout_check(const struct stat_layout *layout);
MUST_CHECK struct wick_error *stat_options_check(const struct stat_options *options);
void stat_options_release(struct stat_options *options);
