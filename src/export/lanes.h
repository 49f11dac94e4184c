/* Every sample in its order, for the formats that have a time line. */
#pragma once

#include "export/formats.h"
#include "export/threads.h"

struct beat {
	uint64_t time, period;
	uint32_t stack; /* the tally's */
};

/* The samples of one event in one thread. */
struct lane {
	const struct event *event;
	uint32_t thread;
	struct weight weight;
	VEC(struct beat) beats; /* never empty, and never going back in time */
};

/* Zero it and set the first two fields. It must not move. */
struct lanes {
	struct export *export;
	struct threads *threads;
	bool skips_branches; /* those of a hardware trace */
	/* Once finished: those of the main event first, and the heaviest of an event first. */
	VEC(struct lane) all;
	const struct event *main_event;
	bool has_several_events;
	bool has_made_up_times;
	struct idmap by_source; /* from a thread and an event, to an index + 1, or to UNWANTED */
};

void lanes_release(struct lanes *lanes);
/* Like export_start and export_finish. */
MUST_CHECK struct wick_error *lanes_start(struct lanes *lanes, struct tally_options options);
MUST_CHECK struct wick_error *lanes_finish(struct lanes *lanes);

/* For a format that shows times: says so if there were none. */
void lanes_tell_of_times(const struct lanes *lanes);
/* The usual time between two of its samples while the thread runs. Never 0. */
uint64_t lane_interval(const struct lane *lane);
/* Adds the name of its thread, and of its event if there are several. */
void lanes_add_name(const struct lanes *lanes, const struct lane *lane, struct text *out);

static inline bool is_traced_branch(const struct sample *sample)
{
	const struct event_attr *attr = &sample->event->attr;
	return sample->flow && attr->type == PERF_TYPE_HARDWARE &&
	       attr->config == PERF_COUNT_HW_BRANCH_INSTRUCTIONS;
}
