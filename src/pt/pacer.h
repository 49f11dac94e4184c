/* Chooses the instructions that are sampled: one in so many, or one for each period of time. */
#pragma once

#include "pt/setup.h"

/*
 * Time is divided into slots of a power of two of ticks, and between timing packets an instruction takes one
 * tick. The instruction that reaches `due` is sampled, and the next slot is due then. Slots that pass while
 * tracing is off are owed nothing.
 */
struct pacer {
	uint64_t instructions, slot; /* the period; one of them is 0 */
	uint64_t left; /* instructions up to and including the next sample; 0 if not yet known */
	uint64_t now, due;
	bool was_off; /* tracing has been, and no slot has been passed over since */
};

static inline struct pacer pacer_for(const struct pt_setup *setup)
{
	uint64_t slot = setup->period_ticks ? BIT(63 - __builtin_clzll(setup->period_ticks)) : 0;
	return (struct pacer){ setup->period_instructions, slot, .due = slot, .was_off = true };
}

static ALWAYS_INLINE uint64_t pacer_ticks_to_go(struct pacer *pacer)
{
	/* Turning tracing on takes a tick too. */
	uint64_t now = pacer->now + pacer->was_off;
	if (pacer->was_off && now >= pacer->due) {
		pacer->due = (now | (pacer->slot - 1)) + 1;
		pacer->was_off = false;
	}
	return now < pacer->due ? MIN(pacer->due - now, pacer->slot) : 1;
}

/* Runs at most `count` instructions, up to the first that is sampled. Returns how many if one is, else 0. */
static ALWAYS_INLINE unsigned pacer_run(struct pacer *pacer, unsigned count)
{
	uint64_t left = pacer->left   ? pacer->left
			: pacer->slot ? pacer_ticks_to_go(pacer)
				      : pacer->instructions;
	unsigned run = (unsigned)MIN(left, count);
	pacer->left = left - run;
	pacer->now += run;
	if (LIKELY(pacer->left))
		return 0;
	pacer->due = (MAX(pacer->now, pacer->due) | (pacer->slot - 1)) + 1;
	return run;
}

/* Time is looked at anew after each branch and each event. */
static ALWAYS_INLINE void pacer_interrupt(struct pacer *pacer)
{
	pacer->left = pacer->slot ? 0 : pacer->left;
}
