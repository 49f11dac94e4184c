/* What the files of the scribe share. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "record/lookout.h"
#include "record/owners.h"
#include "record/scribe.h"
#include "record/shelf.h"
#include "rewrite/recap.h"

struct scribe {
	const struct record_options *options;
	const struct plan *plan;
	const struct header *sampled;
	struct file_hook hook;
	const struct text *preamble;
	struct rewrite_options rewriting;
	struct lookout *lookout; /* may be NULL */
	struct conveyor *passes;
	pthread_t thread;
	bool is_running, lacks_memory;
	atomic_bool is_full;

	/* The thread's own, until it is joined. */
	struct piece piece;
	bool has_samples; /* in this file; known only where the size matters */
	struct shelf shelf;
	struct owners owners;
	struct waits *waits; /* or NULL */
	struct recap recap;
	struct text census, last_census;
	struct pass *held; /* the pass before this one, which the rewriter still points into */
	uint64_t last_round, trim_due;
	struct record_totals totals;
	uint64_t malformed;
	struct wick_error *failure;
};

/* scribe_passes.c. The argument and the context are the scribe. */
void *scribe_run(void *argument);
bool scribe_admits(void *context, const struct event *event, const struct record *record);
void scribe_release_pass(struct parcel *parcel);
