/* What the recorder learns from, and mends in, the stack of a thread that is still running. */
#pragma once

#include "kernel/seam.h"
#include "unwind/arch.h"
#include "unwind/history.h"

/* Neither call needs the thread to be there still, or to be readable. */
struct running_thread {
	const struct kernel *kernel;
	const struct event_attr *attr; /* has the clock of the samples */
	const struct arch *arch;
	struct stack_history *history;
};

/*
 * The kernel's copy of a stack stops at a page that the program has never touched, as in a large buffer.
 * Reading such a page maps the shared page of zeros there, so that later copies get through.
 */
void running_thread_fill_gaps(const struct running_thread *thread, uint64_t from, uint64_t to);

/* After a join to so many open calls at a sample's `time`: tells the history if one has returned by now. */
void running_thread_check_calls(const struct running_thread *thread, size_t count, uint64_t time);
