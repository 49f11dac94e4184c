/*
 * Tells one user's samples from the others. The kernel does not say whose a sample is, so /proc is asked,
 * once in a round for each process. One that has ended by then is taken to be its parent's user's.
 */
#pragma once

#include "kernel/seam.h"
#include "perfdata/header.h"

struct owner {
	uint32_t round; /* in which it was last looked up */
	bool is_users, was_seen;
};

/* Zero it and set the first two fields. Running out of memory sticks in `failed`. */
struct owners {
	const struct kernel *kernel;
	uint32_t user;

	struct idmap by_pid; /* to index + 1 */
	VEC(struct owner) processes;
	uint32_t round;
	uint64_t guesses; /* samples that were kept or dropped for the parent's sake */
	bool failed;
};

/* Takes every record in order. Returns false for a sample of another user's. */
bool owners_admit(struct owners *owners, const struct event *event, const struct record *record);
void owners_release(struct owners *owners);

static inline void owners_end_round(struct owners *owners)
{
	owners->round++;
}
