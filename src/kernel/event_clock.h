/* The clock that stamps the kernel's records unless another is asked for. No system call reads it. */
#pragma once

#include "kernel/seam.h"
#include "perfdata/aux.h"

struct event_moment {
	uint64_t time;		/* of a record */
	uint64_t before, after; /* CLOCK_MONOTONIC around it */
	struct tsc_scale scale;
	bool has_scale;
};

/* Has the kernel write a record, with the clock of `like`. False if that is not allowed. */
bool event_clock_read(const struct kernel *kernel, const struct event_attr *like, struct event_moment *out);

/* The time of day at which a clock was 0, in nanoseconds since 1970. 0 if there is no such clock. */
int64_t clock_epoch(int32_t clock);
/*
 * The same for the clock of the records, and never too early. It is found by having the kernel write one,
 * which may take some milliseconds. 0 if that is not allowed.
 */
int64_t event_clock_epoch(const struct kernel *kernel);
