/* Chooses the instructions that are sampled: one in so many, or one for each period of time. */
#pragma once

#include "pt/setup.h"

/*
 * Between timing packets each instruction is taken to last a tick. Periods of time are a power of two, and
 * start at its multiples.
 */
struct pacer {
	uint64_t instructions, ticks; /* the period; one of them is 0 */
	uint64_t left; /* instructions up to and including the next sample; 0 if not yet known */
	uint64_t now, sampled_period;
	bool is_in_step; /* a period has begun since tracing did */
};

static inline struct pacer pacer_for(const struct pt_setup *setup)
{
	uint64_t ticks = setup->period_ticks ? BIT(63 - __builtin_clzll(setup->period_ticks)) : 0;
	return (struct pacer){ setup->period_instructions, ticks };
}

static ALWAYS_INLINE uint64_t pacer_distance(struct pacer *pacer)
{
	if (!pacer->ticks)
		return pacer->instructions;
	uint64_t now = pacer->now + !pacer->is_in_step, period = now & -pacer->ticks;
	if (period > pacer->sampled_period && pacer->is_in_step)
		return 1;
	if (period > pacer->sampled_period) {
		pacer->sampled_period = period;
		pacer->is_in_step = true;
	}
	return pacer->ticks - (period < pacer->sampled_period ? 0 : now - period);
}

/* Runs at most `count` instructions, up to the first that is sampled. Returns how many if one is, else 0. */
static ALWAYS_INLINE unsigned pacer_run(struct pacer *pacer, unsigned count)
{
	uint64_t left = pacer->left ? pacer->left : pacer_distance(pacer);
	unsigned run = (unsigned)MIN(left, count);
	pacer->left = left - run;
	pacer->now += run;
	if (LIKELY(pacer->left))
		return 0;
	uint64_t period = pacer->now & -pacer->ticks;
	pacer->sampled_period =
		period > pacer->sampled_period ? period : pacer->sampled_period + pacer->ticks;
	return run;
}

/* Time is looked at anew after each branch and each event. */
static ALWAYS_INLINE void pacer_interrupt(struct pacer *pacer)
{
	pacer->left = pacer->ticks ? 0 : pacer->left;
}
