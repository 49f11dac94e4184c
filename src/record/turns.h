/*
 * Measures how long groups ran that had to take turns, because a CPU sends precise samples either to the
 * trace or to its DS area, and watches the pinned ones among them.
 */
#pragma once

#include "kernel/event_set.h"

/* One group, on one thread and CPU. */
struct gauge {
	struct open_event leader;
	int witness;	 /* a descriptor, or -1 if the leader's own readings have the times */
	bool is_stopped; /* it is pinned, and the kernel gave up on it */
};

/* Zero it and set the first three fields, which are borrowed. */
struct turns {
	const struct event_set *events;
	const struct event_specs *specs;
	const struct notifier *notifier;
	VEC(struct gauge) gauges; /* by group, and then by thread */
};

/* Before opening: asks for the times of those groups that no witness can join. Others stay as they are. */
void turns_prepare(struct event_specs *specs);
/* Once the events are open, and before they are enabled. */
MUST_CHECK struct wick_error *turns_open(struct turns *turns);
/* Tells of pinned groups that the kernel has stopped. Call it often: a thread's end wipes out that state. */
void turns_watch(struct turns *turns);
/* Tells how long each group ran, once the events are disabled. */
void turns_report(struct turns *turns);
/* Before the events are closed. */
void turns_close(struct turns *turns);
