/* What each thread's branches add up to: the calls that have not returned, and the latest branches. */
#pragma once

#include "base/idmap.h"
#include "base/vec.h"
#include "pt/steps.h"

struct open_call {
	uint64_t return_address;
	bool left_trace; /* its return is not seen, only that tracing begins again */
};

struct thread_history {
	VEC(struct open_call) calls;
	VEC(struct passage) branches; /* a ring, once it is full */
	size_t oldest;
	uint64_t gaps;		    /* how many there had been when its thread was last resumed */
	const uint64_t *latest_gap; /* of the stream where that was, or NULL */
};

/* Zero it and set the first two fields. Running out of memory sticks in `failed`. */
struct histories {
	bool keeps_calls;
	uint32_t branch_depth;
	struct idmap by_thread;
	VEC(struct thread_history *) all;
	struct thread_history spare;
	uint64_t gaps; /* in all streams so far; their user counts them */
	bool failed;
};

/* The idle thread has one for each CPU. It lives as long as the histories. */
struct thread_history *histories_of(struct histories *histories, int32_t machine_pid, int32_t tid,
				    int32_t cpu);
void histories_release(struct histories *histories);

/* `size` is that of the branch instruction, or 0. */
void thread_history_add(struct histories *histories, struct thread_history *history,
			const struct passage *branch, unsigned size);
/*
 * The thread runs in a stream whose latest gap has a number, which is borrowed. If the thread may have run
 * unseen, there or where it ran before, all that is known of it is dropped.
 */
void thread_history_resume(const struct histories *histories, struct thread_history *history,
			   const uint64_t *latest_gap);
/* 0 is the latest. */
const struct passage *thread_history_branch(const struct thread_history *history, size_t age);
