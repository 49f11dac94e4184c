/* Where the samples were taken, as the table of `perf report --stdio`. */
#pragma once

#include "base/file.h"
#include "report/chain_options.h"
#include "tally/traits.h"

struct report_options {
	const char *sort, *fields; /* lists of keys as the user typed them, or NULL */
	struct chain_options chains;
	struct trait_options traits;
	enum choice branches, groups;
	uint64_t group_sort_index;
	bool children;	    /* where the recording has call chains */
	bool sorts_by_self; /* even so */
	bool memory, hierarchy, prefers_latency, raw_trace;
	bool shows_counts, shows_periods, shows_modes;
	bool quiet;	 /* rows only */
	bool omits_comm; /* from the usual keys */
	double percent_limit;
	uint64_t most_rows;	   /* of each table; 0 for all */
	const char *symbol_filter; /* a part of the names that are shown, or NULL */
	const char *separator;	   /* or NULL */
	VEC(uint16_t) widths;	   /* of the first columns; 0 leaves one as it is */
};

/* Each of these takes a session that is open and not yet started. */
MUST_CHECK struct wick_error *report_print(struct session *session, const struct report_options *options,
					   struct sink *sink);
/* How many records of each type there are. */
MUST_CHECK struct wick_error *report_print_stats(struct session *session, struct sink *sink);
/* The same text for a session that has finished. */
void report_add_stats(const struct session *session, struct text *out);
/* The tree of threads, and if wanted what each had mapped at the end. */
MUST_CHECK struct wick_error *report_print_tasks(struct session *session, bool with_mappings,
						 struct sink *sink);
