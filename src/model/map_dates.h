/*
 * A perf map has no times, but one that only grows can be watched: each line was written between two looks.
 * That dates the code too if the runtime writes at once, as V8 does.
 */
#pragma once

#include "base/clock.h"
#include "base/vec.h"
#include "kernel/seam.h"
#include "perfdata/attr.h"

/* A line's time is that of the look that found it, and it was written no longer than this before. */
#define MAP_DATE_SLACK (NS_PER_SECOND / 2)

/* The map had this size at this time. */
struct map_date {
	uint64_t size, time;
};

/* A zeroed one knows nothing. */
struct map_dates {
	VEC(struct map_date) by_size;
	uint64_t looked_at; /* by clock_now */
	bool is_spoilt;	    /* looks are not made, or one came too late, or the map did not only grow */
};

/* What the map has now came before all samples. */
void map_dates_start(struct map_dates *dates, int fd);
/* `like` has the clock of the recording. */
void map_dates_look(struct map_dates *dates, int fd, const struct kernel *kernel,
		    const struct event_attr *like);
/* The time for the lines from `offset` on; see code_list.h. *end is where the next time starts. */
uint64_t map_dates_find(const struct map_dates *dates, uint64_t offset, uint64_t *end);
void map_dates_release(struct map_dates *dates);
