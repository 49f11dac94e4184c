/* When every context switch is being recorded: while the event is enabled, and no ring is full. */
#pragma once

#include "kernel/seam.h"
#include "perfdata/header.h"

/* A moment, by CLOCK_MONOTONIC, at which the event was enabled or disabled. */
struct wait_turn {
	uint64_t time;
	bool is_on;
};

struct wait_turns {
	struct wait_turn *items;
	size_t len, cap;
};

/* Zero it and set the first three fields, which are borrowed. Its times are by the clock of the records. */
struct coverage {
	const struct kernel *kernel;
	const struct header *sampled;
	const struct event_attr *attr;

	uint64_t clock_offset, calibrated; /* from CLOCK_MONOTONIC, and when that was measured; or 0 */
	VEC(struct coverage_change) changes;
	size_t taken;
	bool is_enabled, will_be_enabled; /* by the changes that were taken, and by all */
	size_t full_rings;
};

MUST_CHECK struct wick_error *coverage_calibrate(struct coverage *coverage);
/* Takes in a pass: the turns before it, and the marks of full rings among its records. */
MUST_CHECK struct wick_error *coverage_add(struct coverage *coverage, const struct wait_turns *turns,
					   const struct text *records);
/* Takes the next change, if it lies before `time`, and says when it was. */
bool coverage_advance(struct coverage *coverage, uint64_t time, uint64_t *when);
void coverage_release(struct coverage *coverage);

static inline bool coverage_is_whole(const struct coverage *coverage)
{
	return coverage->is_enabled && !coverage->full_rings;
}

static inline uint64_t coverage_time(const struct coverage *coverage, uint64_t monotonic)
{
	return monotonic + coverage->clock_offset;
}
