/*
 * Keeps a recorder's memory flat however long it runs: now and then it drops the processes that have ended,
 * the binaries that only those had mapped, and the frames and their rules.
 */
#pragma once

#include "unwind/unwinder.h"

/* Zero it and set the first two fields. */
struct tidying {
	struct machine *machine;
	struct unwinder *unwinder; /* may be NULL */

	uint32_t exits; /* since the last sweep */
	uint64_t last_sweep;
};

/* Give it the time of each EXIT record. No thread, process, task or frame may be held across these calls. */
void tidying_note_exit(struct tidying *tidying, uint64_t time);
void tidying_end_round(struct tidying *tidying);
