/*
 * Puts records in time order. Each ring's records are sorted already, so the queue is a few long runs
 * and merging them takes a few passes. Equal times keep the order of arrival. A zeroed queue is empty.
 */
#pragma once

#include "base/vec.h"

struct timed_record {
	uint64_t time;
	const uint8_t *bytes;
};

struct timed_records {
	struct timed_record *items;
	size_t len, cap;
};

struct order {
	struct timed_records queue, spare;
	VEC(size_t) run_starts; /* of all runs but the first */
	size_t released;	/* this many at the front of the queue have been handed out */
	uint64_t settled;	/* nothing older than this will arrive */
};

/* Returns false when memory runs out. */
static ALWAYS_INLINE MUST_CHECK bool order_add(struct order *order, uint64_t time, const uint8_t *bytes)
{
	if (UNLIKELY(order->queue.len > order->released && time < vec_last(&order->queue)->time) &&
	    !vec_push(&order->run_starts, order->queue.len))
		return false;
	return vec_push(&order->queue, (struct timed_record){ time, bytes });
}

/*
 * Ends a round, in which every ring was read once. Sets `ready`, until the next call, to the records
 * that nothing can precede any more: those no newer than the newest of the round before. The last round
 * releases all. Returns false when memory runs out.
 */
MUST_CHECK bool order_end_round(struct order *order, bool is_last, struct timed_records *ready);
void order_release(struct order *order);
