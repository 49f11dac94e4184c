/*
 * Records in, and records out in time order: unwound, translated between addresses and build IDs, or as
 * they were. What record takes from rings goes through here, and what inject takes from a file.
 */
#pragma once

#include "perfdata/writer.h"
#include "rewrite/form.h"
#include "session/health.h"

struct rewrite_totals {
	struct health health;
	uint64_t first_time, last_time; /* of the samples */
	struct absent_binaries absent;	/* its strings live as long as the rewriter */
	uint64_t malformed;		/* records that were left out */
};

struct rewriter;

/* Borrows everything. `output` is what rewrite_header made, and the writer's. */
MUST_CHECK struct wick_error *rewriter_new(const struct rewrite_options *options, const struct header *input,
					   struct header *output, struct writer *writer,
					   struct rewriter **out);
void rewriter_free(struct rewriter *rewriter);
DEFINE_DROP(rewriter)

/* The record's bytes must stay in place until the second next rewriter_end_round has returned. */
MUST_CHECK struct wick_error *rewriter_add(struct rewriter *rewriter, const struct record *record);
/* For a source that is in its final order already: the record is taken at once, and need not stay. */
MUST_CHECK struct wick_error *rewriter_add_in_order(struct rewriter *rewriter, const struct record *record);
/* After one pass over every ring. Gives the writer what nothing can precede any more. */
MUST_CHECK struct wick_error *rewriter_end_round(struct rewriter *rewriter);
/* The time of the newest record that the writer has been given. */
uint64_t rewriter_time(const struct rewriter *rewriter);
/*
 * After a round, takes back the records that are still waiting and appends them to `out`, behind records
 * that restate the threads and their mappings. With those another rewriter can go on in another file.
 */
void rewriter_cut(struct rewriter *rewriter, struct text *out);
/* Gives it the rest, and completes the header's list of build IDs. The writer is yet to be finished. */
MUST_CHECK struct wick_error *rewriter_finish(struct rewriter *rewriter, struct rewrite_totals *totals);
