/* Where the samples were taken, as the table of `perf report --stdio`. */
#pragma once

#include "base/file.h"
#include "view/chain_options.h"
#include "view/report_columns.h"

struct report_options {
	struct column_list columns;
	struct chain_options chains;
	bool children; /* where the recording has call chains */
	bool shows_counts, shows_periods;
	bool quiet; /* rows only */
	double percent_limit;
};

/* Each of these takes a session that is open and not yet started. */
MUST_CHECK struct wick_error *report_print(struct session *session, const struct report_options *options,
					   struct sink *sink);
/* How many records of each type there are. */
MUST_CHECK struct wick_error *report_print_stats(struct session *session, struct sink *sink);
/* The same text for a session that has finished. */
void report_add_stats(const struct session *session, struct text *out);
