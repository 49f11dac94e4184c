/*
 * Turns context switches into samples whose period is the time that a thread did not run. The kernel samples
 * a thread as it leaves its CPU. That sample is held until the thread returns, and then written with that
 * time.
 */
#pragma once

#include "record/coverage.h"
#include "record/plan.h"
#include "rewrite/rewriter.h"

struct waits;

/* Borrows everything. The samples go to `*rewriter`, which may change. NULL when memory runs out. */
struct waits *waits_new(const struct kernel *kernel, const struct plan *plan, const struct header *sampled,
			struct rewriter *const *rewriter);
void waits_free(struct waits *waits);

/* Call it first, and soon after the events have started: it looks for threads that are asleep already. */
MUST_CHECK struct wick_error *waits_start(struct waits *waits);
/* Before the records of a pass, which it only looks through. The turns are those since the last pass. */
MUST_CHECK struct wick_error *waits_begin_round(struct waits *waits, const struct wait_turns *turns,
						const struct text *records);
/* Sees each record in time order. Returns false for those that it uses up. */
bool waits_admit(struct waits *waits, const struct event *event, const struct record *record);
/*
 * After the round of a pass that began at `time`, by CLOCK_MONOTONIC. Writes long waits as far as they have
 * come, and looks for the stacks of threads that the kernel has not sampled.
 */
MUST_CHECK struct wick_error *waits_end_round(struct waits *waits, uint64_t time);
/* Once every record has been seen. */
MUST_CHECK struct wick_error *waits_finish(struct waits *waits);
