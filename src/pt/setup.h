/* How a trace was recorded and what is wanted of it. It does not change once the decoding has started. */
#pragma once

#include "perfdata/aux.h"
#include "perfdata/header.h"
#include "pt/itrace.h"

struct pt_setup {
	struct pt_info info;
	struct itrace_options wanted;
	const struct header *header;
	const struct event *event; /* the one that traced */
	uint64_t kernel_start;

	bool is_timeless;
	bool traces_branches, compresses_returns, traces_kernel;
	bool has_power_events, has_flow_events;
	bool counts_cycles, has_cycle_threshold;
	bool fup_may_overshoot;	   /* Goldmont: a FUP may hold the address after an indirect branch */
	bool overflow_may_cut_cyc; /* Skylake and its derivatives */
	unsigned mtc_shift;
	uint64_t nominal_ratio, kilohertz_per_ratio;

	unsigned quickness;
	bool wants_runs, wants_instructions;
	uint64_t period_instructions, period_ticks; /* one of them is set with `wants_instructions` */
};

/* Borrows the header. */
MUST_CHECK struct wick_error *pt_setup_make(struct pt_setup *setup, const struct header *header,
					    const struct pt_info *info, const struct itrace_options *options);

/* The counter at a record's time. Without one, or from before the counter started, it is 0. */
static inline uint64_t pt_setup_ticks(const struct pt_setup *setup, uint64_t time)
{
	const struct tsc_scale *scale = &setup->info.scale;
	return !setup->is_timeless && time && (int64_t)(time - scale->zero) > 0 ? time_to_tsc(scale, time)
										: 0;
}

/* A guest's kernel is taken to have the upper half of the addresses. */
static inline bool pt_setup_is_kernel(const struct pt_setup *setup, uint64_t address, bool in_guest)
{
	return address >= (in_guest ? BIT(63) : setup->kernel_start);
}
