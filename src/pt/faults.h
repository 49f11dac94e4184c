/* Counts where a trace could not be followed, by cause, and tells the user. A zeroed tally is empty. */
#pragma once

#include "base/diagnosis.h"
#include "pt/steps.h"

struct missing_code {
	uint64_t count;
	const struct module *module;
	const char *problem;
};

struct fault_tally {
	uint64_t by_cause[TRACE_FAULTS];
	VEC(struct missing_code) by_module;
	uint64_t unmapped;
	uint64_t stray_pebs, partial; /* PEBS records of no known event; parts that lack a guest's trace */
	struct {
		uint64_t position;
		int32_t cpu, tid;
	} first_damage;
	bool failed; /* memory ran out */
};

/* perf's code and words for a cause. */
void trace_fault_describe(enum trace_fault fault, struct aux_error *error);

/* `region` is as in struct incident. */
void fault_tally_add(struct fault_tally *tally, enum trace_fault fault, const struct region *region);
/* It leaves the tally unfit for adding to. */
void fault_tally_examine(struct fault_tally *tally, const char *name, struct diagnosis *diagnosis);
/* The error for bytes that are no packets, or NULL. */
MUST_CHECK struct wick_error *fault_tally_damage(const struct fault_tally *tally, const char *name);
void fault_tally_release(struct fault_tally *tally);
