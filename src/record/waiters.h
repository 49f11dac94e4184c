/* What is known of each thread while waits are recorded. Times are by the clock of the records. */
#pragma once

#include "base/idmap.h"
#include "base/text.h"
#include "base/vec.h"
#include "perfdata/waiting.h"

enum waiter_state {
	WAITER_RUNS,
	WAITER_UNHEARD, /* it has not switched since switches have been recorded */
	WAITER_LEAVES,	/* it was sampled, and the record of its switch is to follow */
	WAITER_WAITS,
	WAITER_ENDED,
};

/*
 * A look at a sleeping thread. It is ahead of the records, which have yet to show that the thread lay still.
 */
struct sighting {
	struct text sample; /* empty if there is none */
	uint64_t from, to;
	bool completes; /* it is the wait's own sample, with more of the stack */
};

struct waiter {
	int32_t tid, pid, cpu; /* the last two are 0 and -1 until they are known */
	enum waiter_state state;
	enum waiting kind;
	uint64_t since;	    /* the wait has been written up to here */
	struct text sample; /* of the wait, or empty */
	bool is_checked;    /* for a copy of the stack that could be completed */
	struct sighting sighting;
};

/* A zeroed table is empty. */
struct waiters {
	struct waiter *items;
	size_t len, cap;
	struct idmap by_tid;
	uint64_t swept;
};

/* Finds the thread, or adds it as running. Valid until the next change. NULL when memory runs out. */
struct waiter *waiters_add(struct waiters *waiters, int32_t tid);
/* Drops those that ended long ago. Returns false when memory runs out. */
MUST_CHECK bool waiters_sweep(struct waiters *waiters, uint64_t now);
void waiters_release(struct waiters *waiters);

void waiter_begin(struct waiter *waiter, enum waiter_state state, uint64_t time);
/* Drops its wait and its sighting. */
void waiter_forget(struct waiter *waiter, enum waiter_state state);
/*
 * The thread has not switched before `time`, but may do so then. That proves its sighting or voids it, unless
 * the sighting is later. No switch has gone unseen since `known_since`.
 */
void waiter_pass(struct waiter *waiter, uint64_t time, uint64_t known_since);

static inline bool waiter_waits(const struct waiter *waiter)
{
	return waiter->state == WAITER_LEAVES || waiter->state == WAITER_WAITS;
}
