/* What --off-cpu adds to a plan: an event that samples each thread as it leaves its CPU, and tells of its
 * return. */
#pragma once

#include "kernel/ring_set.h"
#include "perfdata/header.h"
#include "record/plan.h"

/* Before the events are chosen: times are weighed against times, and stacks against stacks. */
MUST_CHECK struct wick_error *wait_plan_prepare(struct plan *plan, struct record_options *options);
/* Once the user's events have their cgroups. */
MUST_CHECK struct wick_error *wait_plan_add_event(struct plan *plan, const struct record_options *options);
/* In place of attr_choose, for that event. */
MUST_CHECK struct wick_error *wait_plan_choose_attr(struct event_spec *spec, struct role *role,
						    const struct record_options *options);
/* Once it is open: has the rings tell when they are full, and says what this user cannot have. */
void wait_plan_complete(const struct plan *plan, const struct record_options *options,
			struct ring_set *rings);
/* Makes the header's event the one of blocked threads, and adds that of preempted ones as the last. */
MUST_CHECK struct wick_error *wait_plan_describe(const struct plan *plan, struct header *header);

/* Whether the kernel takes the samples, once the event is open. */
static inline bool plan_samples_switches(const struct plan *plan)
{
	return !(plan->events.items[plan->switch_event].attr.flags & ATTR_EXCLUDE_KERNEL);
}
