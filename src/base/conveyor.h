/*
 * Carries buffers from one producing thread to one consuming thread and back. At most `limit` exist,
 * so a slow consumer holds the producer back. The one returned last is reused first, while it is
 * still in the cache, and new ones are made only when the consumer falls behind.
 */
#pragma once

#include "base/macros.h"

/* The first member of whatever is carried. */
struct parcel {
	struct parcel *next;
	size_t weight; /* the producer may set it */
};

struct conveyor;

/* Parcels are `size` bytes and start out zeroed. `release` frees what one points to. */
struct conveyor *conveyor_new(size_t size, unsigned limit, void (*release)(struct parcel *));
/* Before its use: the producer is also held back while the parcels that wait to be received weigh more. */
void conveyor_limit_weight(struct conveyor *conveyor, size_t most);
/* Both threads must be done with the conveyor. Frees every parcel that is not in their hands. */
void conveyor_free(struct conveyor *conveyor);

/* For the producer: waits for a parcel to fill. NULL when the conveyor is closed or memory ran out. */
struct parcel *conveyor_take_empty(struct conveyor *conveyor);
void conveyor_send(struct conveyor *conveyor, struct parcel *parcel);
/* Waits until every parcel that was sent has come back, or the conveyor is closed. */
void conveyor_await_all(struct conveyor *conveyor);

/* For the consumer: waits for the oldest parcel sent. NULL once the conveyor is closed and empty. */
struct parcel *conveyor_receive(struct conveyor *conveyor);
/*
 * Waits for the parcel that will be received after `skipped` others. NULL if it cannot come before some are.
 * The producer must not be one that awaits them all.
 */
const struct parcel *conveyor_peek(struct conveyor *conveyor, unsigned skipped);
/* How many have been sent and not returned. */
unsigned conveyor_away(struct conveyor *conveyor);
void conveyor_return(struct conveyor *conveyor, struct parcel *parcel);

/* For either side: no more is coming, or no more is wanted. */
void conveyor_close(struct conveyor *conveyor);
