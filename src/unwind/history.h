/*
 * What each thread's earlier stacks have shown, from which a cut one may be completed. docs/stacks.md says
 * what a join rests on.
 */
#pragma once

#include "base/idmap.h"
#include "base/vec.h"

/* A frame that waits for its callee, or for a signal handler. */
struct call {
	uint64_t sp, pc;
	uint64_t registers; /* a digest of those that calls preserve, a byte for each */
	uint32_t frame;
	bool is_interrupted;
	/* The history fills in the rest. */
	bool is_ambiguous; /* it, or a call further out, has been seen with two different callers */
	uint8_t varying;   /* the bytes of `registers` that have been seen to differ under the same callers */
};

struct calls {
	struct call *items;
	size_t len, cap;
};

/* A call that was found to have returned by a time that the samples have yet to reach. */
struct call_return {
	uint64_t sp, pc, time;
};

struct stack_history {
	struct stack_memory *owner;
	struct stack_history *next;
	int32_t tid;
	/* From the thread's first function inwards, the calls that have not been seen to return. */
	struct calls open;
	struct idmap caller_by_call; /* of digests */
	size_t size;		     /* as it was last added to that of its owner */
	/* What running.h keeps. */
	struct call_return returned; /* its time is 0 if there is none */
	uint64_t checked_time, filled_gap;
};

/* The histories of all threads. A zeroed one is empty. It stays within a fixed size, and running out of
 * memory only makes it forget. */
struct stack_memory {
	struct stack_history *buckets[1024];
	size_t size; /* in bytes */
};

/* Leaves it empty. */
void stack_memory_release(struct stack_memory *memory);
void stack_memory_forget(struct stack_memory *memory, int32_t tid);
/* It lives until the next of these three calls. NULL when memory runs out. */
struct stack_history *stack_memory_find(struct stack_memory *memory, int32_t tid);

/* Call it with each sample's time, before the others. */
void stack_history_advance(struct stack_history *history, uint64_t time);

/*
 * How many of the open calls lie outside this one. 0 unless it is open itself, and its callers can be
 * trusted. `caller_sp` is 0 if it is not known.
 */
size_t stack_history_callers_of(const struct stack_history *history, const struct call *call,
				uint64_t caller_sp);

/*
 * Each sample goes to one of these, with its calls innermost first. In the first they lead to the thread's
 * first function, through `outer` of the open ones. In the second they do not, and `sp` is the sample's.
 */
void stack_history_add_whole(struct stack_history *history, const struct calls *seen, size_t outer);
void stack_history_add_part(struct stack_history *history, const struct calls *seen, uint64_t sp);
