/* Makes samples of the steps of each stream. For one thread. */
#pragma once

#include "pt/faults.h"
#include "pt/feed.h"
#include "pt/histories.h"
#include "pt/outlet.h"
#include "pt/pacer.h"
#include "pt/synth_events.h"

enum {
	PEBS_COUNTERS = 64
};

/* What the samplers of all streams share. */
struct sampling {
	const struct pt_setup *setup;
	struct synth_events events;
	struct trace_outlet outlet;
	struct histories histories;
	struct fault_tally faults;
	uint16_t branch_kinds;	   /* the flags of which a sampled branch must have one */
	uint64_t skipped, periods; /* how many samples were left out, and instructions chosen */
	struct text record;
};

/* The totals at an event's latest sample that had cycles. */
struct cycle_mark {
	uint64_t instructions, cycles;
};

/* Zero it and set the first three fields. */
struct sampler {
	struct sampling *sampling;
	struct feed feed;
	struct pacer pacer;

	const struct step_list *list;
	const struct step *next, *end;
	uint64_t ticks, time; /* of the next step; the second in nanoseconds */
	struct actors actors;
	struct thread_history *histories[2]; /* the host's and the guest's, or NULL until they are needed */
	uint64_t latest_gap;		     /* its number among those of all streams, or 0 */

	uint64_t instructions, sampled_instructions;
	uint64_t stretch_cycles;       /* those before the current stretch */
	uint64_t cycles, known_cycles; /* as of the latest moment, and the latest exact one */
	bool has_exact_cycles;	       /* for the next instruction or incident */
	bool counts_cycles, knows_ipc; /* the second is for the sample that is being made */
	struct cycle_mark branch_mark, instruction_mark, cycle_mark;

	uint16_t ratio, told_ratio;
	bool has_told_ratio;
	struct pebs_owner {
		const struct event *event;
		uint64_t id;
	} * pebs_owners; /* by counter, or NULL */
};

/* Takes steps until one is at or after a time in ticks. Returns false at the stream's end. */
bool sampler_run(struct sampler *sampler, uint64_t until);
/* Counts a fault, and passes it on if that is wanted. The error's code and message are filled in. */
void sampling_note_fault(struct sampling *sampling, enum trace_fault fault, const struct region *region,
			 struct aux_error error);
