/* What the files of the rewriter share. */
#pragma once

#include "rewrite/converter.h"
#include "rewrite/generated_keeper.h"
#include "rewrite/jit_expansion.h"
#include "rewrite/rewriter.h"
#include "rewrite/tidying.h"

struct rewriter {
	const struct rewrite_options *options;
	const struct header *input;
	struct header *output;
	struct writer *writer;
	struct catalog *catalog;
	struct machine *machine;
	struct embedded embedded;
	struct order order;
	struct deferral deferral;
	struct binaries binaries;
	struct converter converter;
	struct lazy_mappings lazy;
	struct tidying tidying;
	struct generated_keeper keeper;
	struct jit_expansion expansion;
	struct rewrite_totals totals;
	uint64_t time;
	struct text draft;
	size_t announced; /* this much of the binaries' listing is in the stream, or is not to be */
	bool keeps_mappings, uses_all_code;
	struct wick_error *failure;
};

static inline const struct event *rewriter_event_of(const struct rewriter *rewriter,
						    const struct record *record)
{
	return header_event_of_any(rewriter->input, record);
}

/* rewriter_records.c. Failure sticks in the rewriter. Records are taken in order of time. */
void rewriter_take(struct rewriter *rewriter, const struct record *record);
/* The context is the rewriter. */
void rewriter_take_sample(void *context, const struct paired_sample *sample);
/* Writes the draft, or the record, or both. */
void rewriter_emit(struct rewriter *rewriter, const struct record *record, enum conversion result);
