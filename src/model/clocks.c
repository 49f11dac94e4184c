#include "model/clocks.h"

#include <time.h>

#include "perfdata/encode.h"

enum {
	/* The kernel steers CLOCK_MONOTONIC by at most one part in so many. */
	DRIFT_DIVISOR = 2000
};

void clock_reading_encode(struct text *out, const struct clock_reading *reading)
{
	size_t start = record_begin(out, RECORD_EVENT_TYPE, 0);
	put_words(out, (uint64_t[]){ CLOCK_READING_MAGIC, reading->time, reading->earliest, reading->latest },
		  4);
	record_end(out, start);
}

bool clocks_note(struct clocks *clocks, const struct record *record)
{
	if (record->type == RECORD_TIME_CONV)
		clocks->scale = tsc_scale_decode(record);
	if (!record_is_clock_reading(record))
		return true;
	struct cursor c = cursor_at(record_body(record), sizeof(uint64_t));
	struct clock_reading reading = { .time = cursor_u64(&c) };
	reading.earliest = cursor_u64(&c);
	reading.latest = cursor_u64(&c);
	bool is_new = !clocks->readings.len || reading.time > vec_last(&clocks->readings)->time;
	return c.failed || !is_new || vec_push(&clocks->readings, reading);
}

/* What one reading says of another time, if the clocks drift apart by at most `margin` in between. */
static struct clock_span project(const struct clock_reading *reading, uint64_t time, uint64_t margin)
{
	uint64_t earliest = reading->earliest + (time - reading->time) - margin;
	return (struct clock_span){ (int64_t)earliest < 0 ? 0 : earliest,
				    reading->latest + (time - reading->time) + margin };
}

static struct clock_span span_by_readings(const struct clocks *clocks, uint64_t time)
{
	size_t count = vec_count_up_to(&clocks->readings, time);
	const struct clock_reading *next = clocks->readings.items + count;
	struct clock_span span;
	if (count == clocks->readings.len) {
		span = project(next - 1, time, (time - next[-1].time) / DRIFT_DIVISOR);
		span.holds_for = UINT64_MAX;
		return span;
	}
	span = project(next, time, count ? 0 : (next->time - time) / DRIFT_DIVISOR);
	struct clock_span earlier = count ? project(next - 1, time, 0) : span;
	return (struct clock_span){ MIN(span.from, earlier.from), MAX(span.to, earlier.to),
				    next->time - time };
}

struct clock_span clocks_span(const struct clocks *clocks, const struct header *header, bool in_cycles,
			      uint64_t time)
{
	const struct clock_span unknown = { 0, UINT64_MAX, UINT64_MAX };
	if (!time || !header || !header->events.len)
		return unknown;
	const struct event_attr *attr = &header->events.items[0]->attr;
	bool has_chosen = attr->flags & ATTR_USE_CLOCKID;
	if (in_cycles && (has_chosen || !clocks->scale.multiplier))
		return unknown;
	if (in_cycles)
		time = time_to_tsc(&clocks->scale, time);
	if (in_cycles || (has_chosen && attr->clockid == CLOCK_MONOTONIC))
		return (struct clock_span){ time, time, UINT64_MAX };
	struct clock_span span = clocks->readings.len ? span_by_readings(clocks, time) : unknown;
	return span.from <= span.to ? span : unknown;
}

uint64_t clocks_nanoseconds(const struct clocks *clocks, bool in_cycles, uint64_t duration)
{
	return in_cycles ? tsc_to_time(&clocks->scale, duration) - clocks->scale.zero : duration;
}
