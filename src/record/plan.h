/* Turns the user's options into the events to open, and the threads and CPUs to open them on. */
#pragma once

#include "record/attrs.h"
#include "record/trace_plan.h"

struct plan {
	enum target_kind kind;
	struct event_target target;
	struct event_specs events;
	VEC(struct role) roles; /* by event */
	struct trace_plan trace;
	uint32_t switch_event; /* the index of the one that --off-cpu adds, or 0 */
	int32_t omitted_pid;   /* the recorder's own if any event omits it, or 0 */
	size_t ring_size;
	size_t drained_size; /* the same, unless the rings that are drained get no samples */
	uint32_t stack_size; /* of the largest copy in a sample */
	bool unwinds, defers, overwrites, lacks_times; /* each if any event does */
};

/* Takes the events out of the options, and opens none. Release the plan even after a failure. */
MUST_CHECK struct wick_error *plan_make(struct plan *plan, struct record_options *options);
/* Leaves --buildid-offset to the kernel, if a trial shows that it can do that. */
void plan_try_build_ids(struct plan *plan, const struct record_options *options);
/* Halves the trace's buffers, unless the user chose their size, or else the rings, while that is of use. */
bool plan_shrink(struct plan *plan, const struct record_options *options);
/* The usual limit on locked memory halves the default rings. That is no news while they are still large. */
bool plan_has_ample_rings(const struct plan *plan, const struct record_options *options);
void plan_release(struct plan *plan);
