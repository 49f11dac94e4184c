/* What decoding a stretch of trace yields: the control flow in short, from which samples are then made. */
#pragma once

#include "pt/blocks.h"
#include "pt/viewpoint.h"

/* Why the trace could not be followed. */
enum trace_fault {
	FAULT_BAD_PACKET,
	FAULT_NO_CODE,
	FAULT_MISMATCH,
	FAULT_UNSEEN_CALL, /* a compressed return to a call that was made while the flow was lost */
	FAULT_OVERFLOW,
	FAULT_LOST,
	FAULT_ENDLESS_LOOP,
	FAULT_BROKEN_PTWRITE,
	TRACE_FAULTS
};

enum incident_kind {
	INCIDENT_BRANCH = 1 << 0,
	INCIDENT_INSTRUCTION = 1 << 1, /* an address that is known without walking the code */
	INCIDENT_TRANSACTION = 1 << 2,
	INCIDENT_PTWRITE = 1 << 3,
	INCIDENT_MWAIT = 1 << 4,
	INCIDENT_POWER_ENTRY = 1 << 5,
	INCIDENT_EXECUTION_STOP = 1 << 6,
	INCIDENT_POWER_EXIT = 1 << 7,
	INCIDENT_PSB = 1 << 8,
	INCIDENT_FLOW_EVENT = 1 << 9,
	INCIDENT_INTERRUPT_FLAG = 1 << 10,
	INCIDENT_PEBS = 1 << 11,
	INCIDENT_FAULT = 1 << 12,
};

/* Where something happened. Either address may be 0. */
struct passage {
	uint64_t from, to;
	uint16_t flags; /* enum flow_flag */
	bool from_guest, to_guest;
};

/* Whatever is more than running through a block. Several kinds may happen at once. */
struct incident {
	unsigned kinds;
	struct passage passage;
	bool has_own_address; /* a FUP gave it; else it is that of the branch before */
	uint16_t ratio;	      /* the latest CBR */
	uint64_t ptwrite, mwait, power_entry, power_exit;
	uint8_t event_type, event_vector;
	struct cursor event_data,
		pebs;	   /* packets: from the first EVD, and the first BBP, to the last one's end */
	uint64_t position; /* of the PSB or the fault, in the stream */
	enum trace_fault fault;
	const struct region *region; /* whose code is missing; NULL if nothing is mapped there */
};

enum step_kind {
	STEP_RUN,
	STEP_MOMENT, /* the time and the cycles of what follows */
	STEP_CLOCK,  /* the clock was set, before it is known for which instruction */
	STEP_ACTORS,
	STEP_INCIDENT,
};

struct step {
	uint8_t kind;
	/* These are for a run through instructions of a block. */
	uint8_t first, count;
	bool is_taken;	/* the last one branched to `target` */
	uint16_t flags; /* those that the block's kind does not imply */
	bool from_guest, to_guest;
	union {
		struct {
			const struct block *block;
			uint64_t address, target; /* the first is the block's */
		};
		struct {
			uint64_t time, cycles; /* the second counts from the start of the stretch */
			bool is_estimate;      /* it counts even if it is before the one before */
			bool has_exact_cycles, counts_cycles;
		};
		struct actors actors;
		size_t incident;
	};
};

struct step_list {
	VEC(struct step) steps;
	VEC(struct incident) incidents;
	bool failed; /* memory ran out */
};
