/* Runs code in this process one instruction at a time, and takes a sample before each. For x86-64. */
#pragma once

#include "support/unwind_rig.h"

struct step {
	struct rig_sample sample; /* with the whole stack, and the chain that the kernel would have made */
	struct backtrace truth;	  /* from watching calls and returns */
	struct backtrace judged;  /* by libunwind, which can only be as right as the CFI */
};

struct steps {
	VEC(struct step) all;
	struct arena copies;
};

/*
 * Calls `function` on a thread of its own, and from a signal handler if that is asked for. Takes no
 * steps where this is not supported.
 */
void steps_take(struct steps *steps, int (*function)(int), int argument, bool in_signal_handler);
void steps_release(struct steps *steps);
