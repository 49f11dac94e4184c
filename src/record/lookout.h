/*
 * A thread that the kernel wakes at each new mapping of code, and that has the shelter take the binary in
 * while its process still runs. It has an event of its own, since the recording's rings are read only now
 * and then. It is an aid: where it cannot be had, a recording does without it.
 */
#pragma once

#include "record/plan.h"
#include "rewrite/shelter.h"

struct lookout;

/* Borrows everything. NULL if the kernel or the target does not allow it. */
struct lookout *lookout_start(const struct kernel *kernel, const struct plan *plan, struct shelter *shelter);
void lookout_free(struct lookout *lookout);
DEFINE_DROP(lookout)
