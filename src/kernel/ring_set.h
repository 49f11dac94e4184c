/* The rings that a set of events writes to: one for each CPU, or for each thread that is followed anywhere.
 */
#pragma once

#include "kernel/event_set.h"
#include "kernel/ring.h"

/* Zero it and set `kernel`. */
struct ring_set {
	const struct kernel *kernel;
	VEC(struct ring) rings;
};

/* `size` is a power of two. The error's code is EPERM if the user may not lock that much memory. */
MUST_CHECK struct wick_error *ring_set_map(struct ring_set *set, const struct event_set *events, size_t size);
/* How many samples the kernel had no room for, if it counts them. */
uint64_t ring_set_lost(const struct ring_set *set, const struct open_event *event,
		       const struct event_attr *attr);
void ring_set_unmap(struct ring_set *set);
