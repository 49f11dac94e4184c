/*
 * Reads a recording whose hardware trace is to be decoded. A trace can be followed only with all its
 * side-band at hand, and a piece may come long after the records of its time, so such a recording is taken in
 * whole.
 */
#pragma once

#include "pt/decoder.h"
#include "session/intake.h"
#include "symbol/module_symbols.h"

/* A zeroed one is for a recording without a trace. */
struct tracing {
	struct pt_decoder *decoder; /* NULL unless there is a trace to decode */
	uint32_t foreign_kind;	    /* that of a trace that cannot be decoded, or 0 */
};

/* Whether a file may have a trace, judging by its header. */
bool tracing_is_likely(const struct header *header);
/* Takes a record that the reader has just yielded. */
MUST_CHECK struct wick_error *tracing_read(struct tracing *tracing, struct reader *reader,
					   const struct itrace_options *options, const struct record *record);
/* Gives the intake all the records, which are in their final order, and the trace's samples among them. */
MUST_CHECK struct wick_error *tracing_run(struct tracing *tracing, struct intake *intake,
					  struct timed_records records, const struct symbol_options *symbols,
					  struct trace_scope scope);
void tracing_tell(const struct tracing *tracing, const struct itrace_options *options, const char *name,
		  const struct notifier *notifier, struct diagnosis *diagnosis);
