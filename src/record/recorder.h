/* Makes a recording: opens the events, starts the command, and empties the rings until the end. */
#pragma once

#include "record/scribe.h"
#include "target/control.h"
#include "target/workload.h"

/* How the caller steers a recording. Signals are the caller's business. */
struct record_control {
	int stop;	      /* a descriptor that becomes readable when the recording is to end, or -1 */
	sigset_t signal_mask; /* for the command */
	void (*on_start)(void *context); /* may be NULL */
	void *context;

	/* If requests are taken: a signalfd or an eventfd that asks for a snapshot or a new file, or -1. */
	int request;
	/*
	 * If not NULL, called on another thread with each complete file, before it gets the time in its name.
	 */
	struct wick_error *(*on_file)(void *context);
	struct control *channel; /* of commands, or NULL */
	/* Carries out the channel's "evlist", whose argument is given. */
	void (*on_list)(void *context, const struct header *header, const char *argument);
};

static inline bool record_takes_requests(const struct record_options *options)
{
	return options->switching.is_on || options->snapshots.is_on;
}

/*
 * Returns when the command or the threads have ended, or at the caller's word, with the recording
 * complete. The command may still be running, even after a failure: call workload_end.
 */
MUST_CHECK struct wick_error *record_run(struct record_options *options, const struct record_control *control,
					 struct workload *workload, struct record_totals *totals);
