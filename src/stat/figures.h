/* The figures that are derived from counts, which perf calls metrics. Each is one count over another. */
#pragma once

#include "base/parse.h"

/* In place of an event's name. */
#define FIGURE_CLOCK "task-clock" /* cpu-clock stands for it where whole CPUs are watched */
#define FIGURE_DURATION NULL

struct figure {
	const char *name;
	const char *set; /* as for -M */
	const char *event, *divisor;
	double factor;
	const char *unit; /* or NULL */
	double limit;	  /* if not 0, a value beyond it is bad */
	bool more_is_better;
};

struct figure_list {
	const struct figure **items;
	size_t len, cap;
};

/* Adds the figure or the set of that name, without repeats. */
MUST_CHECK struct wick_error *figures_add(struct figure_list *list, const char *name);
/* The set that each -d adds, and at 0 the one that is counted by default. NULL beyond the last. */
const char *figures_at_detail(unsigned detail);
