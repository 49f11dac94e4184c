/* From a recording's times to those of the clocks that runtimes use. A zeroed one knows nothing. */
#pragma once

#include "perfdata/aux.h"
#include "perfdata/header.h"

/* One moment by two clocks. */
struct clock_reading {
	uint64_t time;		   /* the recording's */
	uint64_t earliest, latest; /* CLOCK_MONOTONIC was between these */
};

struct clocks {
	VEC(struct clock_reading) readings;
	struct tsc_scale scale; /* its multiplier is 0 if it is unknown */
};

/* Takes in any record. Returns false when memory runs out. */
MUST_CHECK bool clocks_note(struct clocks *clocks, const struct record *record);
void clock_reading_encode(struct text *out, const struct clock_reading *reading);

/* What another clock may have shown at some time. All values are possible if the two cannot be related. */
struct clock_span {
	uint64_t from, to;
	uint64_t holds_for; /* for so many nanoseconds the span moves with the time, and barely widens */
};

/* `in_cycles` asks for the processor's counter, and otherwise it is CLOCK_MONOTONIC. */
struct clock_span clocks_span(const struct clocks *clocks, const struct header *header, bool in_cycles,
			      uint64_t time);
uint64_t clocks_nanoseconds(const struct clocks *clocks, bool in_cycles, uint64_t duration);

static inline bool clock_span_is_known(struct clock_span span)
{
	return span.to != UINT64_MAX;
}
