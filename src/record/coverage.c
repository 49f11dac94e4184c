#include "record/coverage.h"

#include "base/clock.h"
#include "kernel/event_clock.h"
#include "kernel/ring.h"

/* The two clocks drift apart by less than a thousandth. */
#define CALIBRATION_NS NS_PER_SECOND

enum change_kind {
	ENABLED,
	DISABLED,
	FILLED,
	EMPTIED,
};

struct coverage_change {
	uint64_t time;
	enum change_kind kind;
};

struct wick_error *coverage_calibrate(struct coverage *coverage)
{
	struct event_moment moment;
	if (coverage->calibrated && clock_now() - coverage->calibrated < CALIBRATION_NS)
		return NULL;
	if (event_clock_read(coverage->kernel, coverage->attr, &moment)) {
		coverage->clock_offset = moment.time - moment.after;
		coverage->calibrated = moment.after;
	}
	return coverage->calibrated ? NULL
				    : error_new("cannot time the waits: the kernel's clock cannot be read");
}

static bool add_change(struct coverage *coverage, uint64_t time, enum change_kind kind)
{
	size_t at = coverage->changes.len;
	if (!vec_cover(&coverage->changes, at))
		return false;
	struct coverage_change *changes = coverage->changes.items;
	for (; at > coverage->taken && changes[at - 1].time > time; at--)
		changes[at] = changes[at - 1];
	changes[at] = (struct coverage_change){ time, kind };
	return true;
}

/* Whatever the ring lost came after its last record. */
static bool add_gap(struct coverage *coverage, const struct record *last, const struct record *mark)
{
	const struct event *event = last->size ? header_event_of(coverage->sampled, last) : NULL;
	struct cursor body = record_body(mark);
	uint64_t from = event ? record_time(event, last) : 0, to = coverage_time(coverage, cursor_u64(&body));
	return add_change(coverage, from, FILLED) && add_change(coverage, MAX(from, to), EMPTIED);
}

struct wick_error *coverage_add(struct coverage *coverage, const struct wait_turns *turns,
				const struct text *records)
{
	TRY(coverage_calibrate(coverage));
	if (coverage->taken == coverage->changes.len)
		coverage->taken = coverage->changes.len = 0;
	vec_each(turn, turns) {
		TRY_ALLOC(add_change(coverage, coverage_time(coverage, turn->time),
				     turn->is_on ? ENABLED : DISABLED));
		coverage->will_be_enabled = turn->is_on;
	}
	struct cursor rest = cursor_over(records->data, records->len, false);
	for (struct record record, last = { 0 }; record_take(&rest, &record); last = record)
		TRY_ALLOC(record.type != RECORD_RING_WAS_FULL || add_gap(coverage, &last, &record));
	return NULL;
}

bool coverage_advance(struct coverage *coverage, uint64_t time, uint64_t *when)
{
	if (coverage->taken == coverage->changes.len || coverage->changes.items[coverage->taken].time >= time)
		return false;
	struct coverage_change change = coverage->changes.items[coverage->taken++];
	if (change.kind == ENABLED || change.kind == DISABLED)
		coverage->is_enabled = change.kind == ENABLED;
	coverage->full_rings += change.kind == FILLED;
	coverage->full_rings -= change.kind == EMPTIED;
	*when = change.time;
	return true;
}

void coverage_release(struct coverage *coverage)
{
	vec_release(&coverage->changes);
}
