/* What a recording has for a fleet: its samples, added up by stack and minute, and what it is known by. */
#pragma once

#include "tally/tally.h"

/* In milliseconds since 1970. */
struct day_span {
	uint64_t begin, end;
};

/* The key of one of the haul's sums. */
struct haul_cell {
	uint32_t minute; /* since 1970 */
	uint32_t stack;	 /* the tally's */
};

/* Zero it. */
struct haul {
	struct tally tally;
	struct weighted_keys cells;
	struct day_span span;
	uint64_t samples;
	/*
	 * Of the first samples, which every copy of the recording has, however it was cut; and of them all.
	 */
	uint64_t mark, digest;

	/* While it is read. */
	uint64_t epoch, last_time; /* as times of day and of samples, in nanoseconds */
	uint64_t latest;
	bool is_dated; /* each sample's time can be told */
};

/*
 * Starts and finishes a session of one recording, which must outlive the haul; a damaged one is an error.
 * `known` is what the caller knows of when it was made, and either end may be 0.
 */
MUST_CHECK struct wick_error *haul_collect(struct haul *haul, struct session *session, struct day_span known);
void haul_release(struct haul *haul);
