/* What doctor counts in a recording beyond what every session does. A zeroed workup is empty. */
#pragma once

#include "session/session.h"

/* Times in nanoseconds; 0 for none. */
struct time_span {
	uint64_t first, last;
};

/* When and where the records of one kind of gap were written. */
struct gaps {
	uint64_t records;
	struct time_span span;
	struct number_list cpus; /* those that they name; sorted and distinct in the end */
	struct idmap seen_cpus;
};

struct module_use {
	uint64_t samples;		   /* that were taken in it */
	uint64_t stacks;		   /* the samples that have it anywhere */
	uint64_t last_sample;		   /* the number of the latest of those */
	uint64_t cut_stacks, stuck_stacks; /* by their outermost frame */
	uint32_t stuck_at, stuck_lead; /* the frame that most of those end in, if any does, and by how many */
};

struct workup {
	uint64_t samples, with_chain, frames;
	uint32_t deepest;
	struct time_span span;
	uint64_t disordered; /* samples that are older than an earlier one of their recording */
	uint64_t newest;
	uint32_t recording; /* the one that `newest` is of */
	struct gaps losses, pauses;
	VEC(struct module_use) by_module;
	struct wick_error *damage;
	bool failed;
};

/* Reads the whole of an open session, and asks for the name of every frame. */
MUST_CHECK struct wick_error *workup_take(struct workup *workup, struct session *session);
void workup_release(struct workup *workup);
