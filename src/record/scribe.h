/*
 * The thread that turns what was drained from the rings into the recording. Unwinding, compressing and
 * a slow disk hold up only this thread, so the rings are still emptied in time.
 */
#pragma once

#include "base/conveyor.h"
#include "record/piece.h"
#include "record/tracer.h"
#include "record/waits.h"

/* What the rings held at one moment. */
struct pass {
	struct parcel parcel;
	uint64_t time; /* by CLOCK_MONOTONIC, before any was read */
	struct wait_turns wait_turns;
	struct text records;
	struct trace_haul trace;
	struct text losses; /* LOST_SAMPLES records that count from the very start */
	bool ends_file;	    /* with all that earlier passes held */
};

/* Is given each complete file that is about to get the time in its name. */
struct file_hook {
	struct wick_error *(*run)(void *context); /* may be NULL */
	void *context;
};

struct scribe;

/* Writes the start of the recording. Takes over the open file, and borrows the rest. */
MUST_CHECK struct wick_error *scribe_open(const struct record_options *options, const struct plan *plan,
					  const struct header *sampled, struct stack_tops *tops,
					  struct output_file *file, struct file_hook hook,
					  struct scribe **out);
/*
 * Starts the thread. Call it once the events are counting, so that no new mapping goes unseen.
 * It borrows the preamble, which starts each file.
 */
MUST_CHECK struct wick_error *scribe_start(struct scribe *scribe, const struct text *preamble);
/* As piece_publish. Call it before the first pass. */
MUST_CHECK struct wick_error *scribe_publish(struct scribe *scribe, struct output_folder *folder);
/* An empty pass to fill and send. NULL if the scribe has failed; scribe_finish says why. */
struct pass *scribe_take_pass(struct scribe *scribe);
void scribe_send(struct scribe *scribe, struct pass *pass);
/* Whether the file is as large as it may be. It then gets no more samples. */
bool scribe_is_full(const struct scribe *scribe);
/* Waits for the thread, and completes the recording. */
MUST_CHECK struct wick_error *scribe_finish(struct scribe *scribe, struct record_totals *totals);
void scribe_free(struct scribe *scribe);
DEFINE_DROP(scribe)
