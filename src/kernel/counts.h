/* Reading what a set of events has counted. */
#pragma once

#include "kernel/event_set.h"

#define LONGEST_READING KIB(16) /* the kernel opens no group that needs more */

/* The times are in ns. `running` is less than `enabled` where events had to take turns on the hardware. */
struct count {
	uint64_t value, enabled, running;
};

/* Before opening: asks for the times, and for each group to be read at one instant. */
void counts_prepare(struct event_specs *specs);
/*
 * Fills in one count for each of the set's open events, in their order. Any read format will do; times that
 * it lacks are 0. An event that was pinned and lost its place is enabled but never ran. Allocates nothing.
 */
MUST_CHECK struct wick_error *counts_read(const struct event_set *set, const struct event_specs *specs,
					  struct count *counts);
/* One event's reading as it comes, in up to LONGEST_READING bytes. Returns its size or a negative errno. */
int counts_read_words(const struct kernel *kernel, int fd, uint64_t *words);

/*
 * Whether the event happens only in the kernel and leaves the kernel out, so that a count of 0 means nothing.
 * A tracepoint is judged by its name, so believe any other count.
 */
bool count_is_blind(const struct event_spec *spec);

/* An estimate of the value had the event run all the time that it was enabled. Scale before adding up. */
uint64_t count_scaled(struct count count);

static inline struct count count_sum(struct count a, struct count b)
{
	return (struct count){ a.value + b.value, a.enabled + b.enabled, a.running + b.running };
}

/* What was counted between two readings. */
static inline struct count count_since(struct count now, struct count before)
{
	if (now.value < before.value || now.enabled < before.enabled || now.running < before.running)
		return (struct count){ 0 };
	return (struct count){ now.value - before.value, now.enabled - before.enabled,
			       now.running - before.running };
}
