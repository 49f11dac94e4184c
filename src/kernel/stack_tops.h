/*
 * Where threads' stacks were seen to end. The kernel's copy goes on through the environment, or whatever else
 * lies there, which is often most of it. One thread tells, and any other may ask at the same time.
 *
 * A top is a word of the stack: the return address into the thread's first function. It counts only for a
 * copy that still has that word there, so one that is out of date, or another thread's, is not acted on.
 */
#pragma once

#include <stdatomic.h>

#include "base/macros.h"

enum {
	/* From a top on, so much of a copy is kept. Registers may be saved above the return address. */
	KEPT_FROM_TOP = 256
};

struct stack_top {
	uint64_t address; /* 0 if it is not known */
	uint64_t word;
};

/* Zero it and set the first field. Threads that share a place take it from each other. */
struct stack_tops {
	unsigned stack_pointer; /* the kernel's number for it */
	struct top_place {
		_Atomic uint64_t address, word;
		/* For the thread that tells. */
		int32_t tid;
		bool is_given_up;
	} places[256];
};

/* A thread that shows a top elsewhere has several stacks, which may come to overlap. It then has none. */
void stack_tops_note(struct stack_tops *tops, int32_t tid, struct stack_top top);
/* Nor has one whose frames went on beyond a copy that ended where its top would end it. */
void stack_tops_note_cut(struct stack_tops *tops, int32_t tid, uint64_t end_of_copy);
/* For a thread that begins, ends or calls exec. */
void stack_tops_forget(struct stack_tops *tops, int32_t tid);

struct stack_top stack_tops_find(const struct stack_tops *tops, int32_t tid);
