/* What is to be made of a hardware trace: the letters of --itrace. */
#pragma once

#include "base/error.h"

enum itrace_kind {
	ITRACE_INSTRUCTIONS = 1 << 0,
	ITRACE_CYCLES = 1 << 1,
	ITRACE_BRANCHES = 1 << 2,
	ITRACE_TRANSACTIONS = 1 << 3,
	ITRACE_PTWRITES = 1 << 4,
	ITRACE_POWER = 1 << 5,
	ITRACE_PEBS = 1 << 6,
	ITRACE_INTERRUPTS = 1 << 7,
	ITRACE_ERRORS = 1 << 8,
};

enum period_unit {
	PERIOD_NANOSECONDS,
	PERIOD_TICKS,
	PERIOD_INSTRUCTIONS,
};

/* What a command makes of a trace if the user does not say. */
enum itrace_default {
	ITRACE_UNDECODED,   /* nothing, as with --no-itrace */
	ITRACE_FOR_PROFILE, /* samples of instructions, with their callers */
	ITRACE_FOR_SCRIPT,  /* calls */
	ITRACE_FOR_INJECT,  /* both, without callers */
	ITRACE_FOR_SPANS,   /* all branches, and ptwrite */
};

/* Zeroed options leave a trace undecoded. */
struct itrace_options {
	enum itrace_default fallback;
	bool is_given; /* the rest is the user's choice */
	unsigned kinds;
	bool only_calls, only_returns; /* of the branches; with both, those two kinds */
	uint64_t period;	       /* 0 for every instruction */
	enum period_unit unit;
	uint32_t chain_depth, branch_depth; /* of the callers and the last branches in a sample; 0 for none */
	uint64_t skipped;		    /* this many of the first samples are left out */
	unsigned quickness;		    /* 1: no code is walked; 2: only PSBs are looked at */
	bool hides_overflows, hides_losses;
	bool approximates_ipc, ignores_time;
	const char *spill_folder; /* where a trace from a pipe may wait; NULL to keep it in memory */
};

/* `text` is NULL for --itrace without letters. A later call adds to what an earlier one chose. */
MUST_CHECK struct wick_error *itrace_options_parse(struct itrace_options *options, const char *text);
/* The options with the command's defaults filled in. */
struct itrace_options itrace_options_settled(const struct itrace_options *options);
