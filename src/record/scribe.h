/*
 * The thread that turns what was drained from the rings into the recording. Unwinding, compressing and
 * a slow disk hold up only this thread, so the rings are still emptied in time.
 */
#pragma once

#include "base/conveyor.h"
#include "perfdata/writer.h"
#include "record/plan.h"
#include "session/health.h"

/* What the rings held at one moment. */
struct pass {
	struct parcel parcel;
	struct text records;
};

struct record_totals {
	struct health health;
	struct writer_totals bytes;
};

struct scribe;

/* Writes the start of the recording. Borrows everything. */
MUST_CHECK struct wick_error *scribe_open(const struct record_options *options, const struct plan *plan,
					  const struct header *sampled, const struct output_file *file,
					  struct scribe **out);
/* Starts the thread. Call it once the events are counting, so that no new mapping goes unseen. */
MUST_CHECK struct wick_error *scribe_start(struct scribe *scribe);
/* An empty pass to fill and send. NULL if the scribe has failed; scribe_finish says why. */
struct pass *scribe_take_pass(struct scribe *scribe);
void scribe_send(struct scribe *scribe, struct pass *pass);
/* Waits for the thread, and completes the recording. */
MUST_CHECK struct wick_error *scribe_finish(struct scribe *scribe, struct record_totals *totals);
void scribe_free(struct scribe *scribe);
DEFINE_DROP(scribe)
