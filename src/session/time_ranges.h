/* The argument of --time. */
#pragma once

#include "perfdata/header.h"

struct time_range {
	uint64_t first, last; /* nanoseconds */
};

struct time_ranges {
	struct time_range *items;
	size_t len, cap;
};

/*
 * "START,STOP" in seconds, either of which may be left out, with blanks between several ranges. Or parts
 * of the recording, with commas between: "10%/2" is the second tenth, and "0%-25%" the first quarter.
 */
MUST_CHECK struct wick_error *time_ranges_parse(struct time_ranges *ranges, const char *text,
						const struct header *header);

/*
 * For a span of `*length` nanoseconds that ends at `*end`: makes them the length of what the ranges hold of
 * it, and the end of that, if there is any.
 */
void time_ranges_clip(const struct time_ranges *ranges, uint64_t *end, uint64_t *length);

/* The least range that holds them all. */
static inline struct time_range time_ranges_span(const struct time_ranges *ranges)
{
	struct time_range span = { ranges->len ? UINT64_MAX : 0, ranges->len ? 0 : UINT64_MAX };
	vec_each(range, ranges)
		span = (struct time_range){ MIN(span.first, range->first), MAX(span.last, range->last) };
	return span;
}

/* No ranges hold every time, and a sample without a time is in every range. */
static inline bool time_ranges_hold(const struct time_ranges *ranges, uint64_t time)
{
	vec_each(range, ranges)
		if (time >= range->first && time <= range->last)
			return true;
	return !ranges->len || !time;
}
