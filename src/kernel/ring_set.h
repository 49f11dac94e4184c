/*
 * The rings that a set of events writes to: one for each CPU, or for each thread that is followed anywhere,
 * and another for the events there that write backward.
 */
#pragma once

#include "kernel/event_set.h"
#include "kernel/ring.h"

/* Zero it and set `kernel`, and the next two if any event writes backward. */
struct ring_set {
	const struct kernel *kernel;
	const struct event_specs *specs;
	size_t overwriting_size; /* of the rings of those events */
	VEC(struct ring) rings;
	VEC(struct open_event) owners; /* by ring: the event that it was mapped from */
	VEC(uint32_t) ring_by_event;
};

/* `size` is a power of two. The error's code is EPERM if the user may not lock that much memory. */
MUST_CHECK struct wick_error *ring_set_map(struct ring_set *set, const struct event_set *events, size_t size);
/* While the rings that overwrite are paused, the kernel counts their samples as lost. */
MUST_CHECK struct wick_error *ring_set_pause(const struct ring_set *set, bool pauses);
/* How many samples the kernel had no room for, if it counts them. */
uint64_t ring_set_lost(const struct ring_set *set, const struct open_event *event,
		       const struct event_attr *attr);
void ring_set_unmap(struct ring_set *set);
