#include "record/collector.h"

#include "perfdata/header.h"

#define MOST_HELD MIB(64)

/* Only copies of the stack need the events. */
static const struct header *trimming(const struct collector *collector)
{
	return collector->plan->stack_size ? collector->header : NULL;
}

struct wick_error *collector_start(struct collector *collector, const struct record_options *options)
{
	return options->reading == READ_ALL ? NULL
					    : readers_start(collector->rings, options->reading,
							    trimming(collector), &collector->readers);
}

static void drain(struct collector *collector, struct text *out)
{
	if (collector->readers) {
		readers_collect(collector->readers, out);
		return;
	}
	vec_each(ring, &collector->rings->rings)
		if (!ring->overwrites)
			ring_drain(ring, trimming(collector), out);
}

static uint64_t time_of(const struct collector *collector, const struct record *record)
{
	const struct event *event = header_event_of(collector->header, record);
	return event ? record_time(event, record) : 0;
}

/* Moves the records from `start` on that are no newer than the horizon. Returns how many are samples. */
static uint64_t move_old(const struct collector *collector, struct text *from, size_t start, struct text *to)
{
	uint64_t samples = 0;
	struct cursor rest = cursor_at(cursor_over(from->data, from->len, false), start);
	from->len = start;
	for (struct record record; record_take(&rest, &record);) {
		if (time_of(collector, &record) <= collector->horizon) {
			samples += record.type == PERF_RECORD_SAMPLE;
			text_add(to, record.bytes, record.size);
		} else {
			memmove(from->data + from->len, record.bytes, record.size);
			from->len += record.size;
		}
	}
	return samples;
}

static void let_half_go(struct collector *collector, struct text *out)
{
	struct cursor half = cursor_over(collector->held.data, collector->held.len / 2, false);
	for (struct record record; record_take(&half, &record);)
		collector->horizon = MAX(collector->horizon, time_of(collector, &record));
	move_old(collector, &collector->held, 0, out);
}

static struct wick_error *take_snapshot(struct collector *collector, struct text *out)
{
	struct text *held = &collector->held;
	TRY(ring_set_pause(collector->rings, true));
	drain(collector, held);
	size_t start = held->len;
	vec_each(ring, &collector->rings->rings)
		if (ring->overwrites)
			ring_copy_newest(ring, trimming(collector), held);
	TRY(ring_set_pause(collector->rings, false));
	AUTO(text_release) struct text outdated = { 0 };
	if (collector->horizon)
		collector->outdated += move_old(collector, held, start, &outdated);
	text_add(out, held->data, held->len);
	held->len = 0;
	return NULL;
}

struct wick_error *collector_collect(struct collector *collector, bool takes_snapshot, struct text *out)
{
	if (!collector->plan->overwrites)
		drain(collector, out);
	else if (takes_snapshot)
		TRY(take_snapshot(collector, out));
	else
		drain(collector, &collector->held);
	if (collector->held.len > MOST_HELD)
		let_half_go(collector, out);
	TRY_ALLOC(!collector->held.failed);
	return NULL;
}

void collector_release(struct collector *collector)
{
	readers_free(MOVE(collector->readers));
	text_release(&collector->held);
}
