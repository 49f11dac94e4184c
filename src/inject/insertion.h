/* Inserts the side-band records of a guest's recording among those of its host's, in the host's terms. */
#pragma once

#include "inject/inject.h"
#include "rewrite/rewriter.h"

struct insertion;

/*
 * Reads both recordings through, and fails if the result would be wrong. Adds the guest's events and build
 * IDs to `header`, which is the host's, and its binaries to the store. The header is borrowed.
 */
MUST_CHECK struct wick_error *insertion_new(const struct inject_options *options, struct header *header,
					    struct insertion **out);
/* Not before the rewriter has finished, which borrows the records. */
void insertion_free(struct insertion *insertion);
DEFINE_DROP(insertion)

/* Gives the rewriter what has to precede the host's next record, or with NULL all that is left. */
MUST_CHECK struct wick_error *insertion_advance(struct insertion *insertion, const struct record *next,
						struct rewriter *rewriter);
