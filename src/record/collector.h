/*
 * Takes the records out of the rings. Rings that overwrite themselves are read only for a snapshot, and the
 * other records are held back until then, because those samples are older and must be put among them.
 */
#pragma once

#include "kernel/ring_set.h"
#include "record/plan.h"
#include "record/readers.h"

/* Zero it and set the first three fields, which are borrowed. */
struct collector {
	const struct plan *plan;
	struct ring_set *rings;
	const struct header *header;

	struct readers *readers; /* NULL, unless there are more threads to empty the rings */
	struct text held;
	uint64_t horizon;  /* what is no newer has been let go, to bound the memory */
	uint64_t outdated; /* samples of a snapshot that were from before that */
};

MUST_CHECK struct wick_error *collector_start(struct collector *collector,
					      const struct record_options *options);
/* Appends one pass over every ring. */
MUST_CHECK struct wick_error *collector_collect(struct collector *collector, bool takes_snapshot,
						struct text *out);
void collector_release(struct collector *collector);
