/* One run: from starting the meters until the command, the threads, the time or the user's patience ends. */
#pragma once

#include "stat/meters.h"
#include "stat/stat.h"

struct run {
	const struct stat_options *options;
	const struct stat_steering *steering;
	struct meters meters;
	struct workload workload;
	/* Called with the meters read, and the time since the start. */
	struct wick_error *(*on_interval)(void *context, uint64_t time);
	void *context;

	/* The outcome. */
	uint64_t elapsed;
	bool is_last; /* there can be no more, or the user wants none */
	bool was_signalled, has_timed_out;
};

/* The meters must be open, and any command forked. It leaves the meters read, and the command ended. */
MUST_CHECK struct wick_error *run_watch(struct run *run);
