/*
 * Time inside a trace, in ticks of the time-stamp counter. TSC packets give it whole, MTC packets step it by
 * the crystal clock, and CYC packets fill in between. Only damage makes it run backwards.
 */
#pragma once

#include "pt/packet.h"
#include "pt/setup.h"

/* Zero it and set the first two fields. */
struct trace_clock {
	const struct pt_setup *setup;
	uint64_t reference; /* a time after all the packets, or 0 */

	uint64_t now, last_tsc;
	uint64_t instructions; /* since `now` was set; the clock's user counts them */
	bool was_set_back;     /* by a PSB+, after damage; the clock's user clears it */
	uint16_t ratio;	       /* the payload of the latest CBR */

	bool has_crystal, lacks_top_bits;
	uint8_t last_mtc;
	uint64_t crystal_origin, crystal_ticks;

	uint64_t cycle_origin, cycles_since;
	double measured_pace; /* ticks for each cycle up to the next MTC, or 0 */

	/* Those while tracing was on. Without CYC packets they are estimated from time and ratio. */
	uint64_t cycles;
	bool counts_cycles;
	bool has_exact_cycles; /* they are as of now; the clock's user clears it */
	uint64_t estimate_origin, estimate_base;
};

/* Where in the trace a timing packet is. */
struct clock_situation {
	const struct packet_reader *ahead;
	bool follows_cyc, is_tracing, is_in_psb, in_guest;
};

/* Takes a TSC, TMA, MTC, CYC or CBR. Returns whether `now` was set, if only to what it was. */
bool trace_clock_take(struct trace_clock *clock, const struct packet *packet,
		      struct clock_situation situation);
/* Tracing is on from now. */
void trace_clock_resume(struct trace_clock *clock);
/* The time, with an allowance for the instructions since it was set. */
uint64_t trace_clock_estimate(const struct trace_clock *clock);

/* The whole counter, given its low 56 bits and a time that is near. */
uint64_t tsc_complete(uint64_t low_bits, uint64_t near);
/* Whether the counter can have had a value before `reference`, which may be 0. A guest's often has not. */
bool tsc_is_possible(uint64_t tsc, uint64_t reference);
