/* Every sample in its order, for the formats that have a time line. */
#pragma once

#include "export/code.h"
#include "export/formats.h"
#include "export/threads.h"

struct beat {
	uint64_t time, period;
	uint32_t stack, leaf; /* a node of the tree, and a frame */
};

/* The samples of one event in one thread. */
struct lane {
	const struct event *event;
	uint32_t thread;
	VEC(struct beat) beats; /* once finished: never empty, and never going back in time */
	uint64_t period;	/* likewise their sum */
	VEC(uint64_t) counts;	/* empty unless the beats are sums; see lane_count */
	struct trail trail;
};

/* Zero it and set the first field. */
struct lanes {
	struct export *export;
	struct threads threads;
	struct stack_tree tree;
	struct placer placer;
	/* Once finished: those of the main event first, and the heaviest of an event first. */
	VEC(struct lane) all;
	const struct event *main_event;
	bool has_several_events, has_made_up_times, has_moved_waits;

	struct idmap by_source; /* from a thread and an event, to an index + 1 */
	size_t named;		/* of the tree's nodes */
};

void lanes_release(struct lanes *lanes);
/* Starts and finishes the session. */
MUST_CHECK struct wick_error *lanes_collect(struct lanes *lanes, struct session_needs needs);
/* The same in steps, for a format that takes the batches itself. Adding fails when memory runs out. */
MUST_CHECK struct wick_error *lanes_start(struct lanes *lanes, struct session_needs needs);
MUST_CHECK bool lanes_add(struct lanes *lanes, const struct batch *batch, const struct sample *sample);
MUST_CHECK struct wick_error *lanes_finish(struct lanes *lanes);

/* For a format that shows times: says so if there were none. */
void lanes_tell_of_times(const struct lanes *lanes);
/* The usual time between two of its samples while the thread runs. Never 0. */
uint64_t lane_interval(const struct lane *lane);
/* Adds the name of its thread, and of its event if there are several. */
void lanes_add_name(const struct lanes *lanes, const struct lane *lane, struct text *out);

/* How many samples a beat stands for. */
static inline uint64_t lane_count(const struct lane *lane, size_t beat)
{
	return lane->counts.len ? lane->counts.items[beat] : 1;
}

static inline const struct shown_thread *lanes_thread(const struct lanes *lanes, const struct lane *lane)
{
	return threads_at(&lanes->threads, lane->thread);
}
