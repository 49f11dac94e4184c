/* How recordings differ, as a table: that of `perf diff`, or one that judges several runs a side. */
#pragma once

#include "base/file.h"
#include "diff/diff_rows.h"

enum method_kind {
	METHOD_DELTA_ABS,
	METHOD_DELTA,
	METHOD_RATIO,
	METHOD_WEIGHTED,
};

/* How a recording is held against the baseline in perf's table. */
struct method {
	enum method_kind kind;
	int64_t weights[SIDES];
};

enum {
	DIFF_RUNS_WIDTH = 120 /* the columns that the whole table of several runs needs */
};

struct diff_options {
	struct comparison_options sides;
	struct column_list columns;
	const char *separator; /* or NULL */
	double percent_limit;
	bool quiet;	/* rows only */
	bool children;	/* for runs: a row's cost includes its callees' */
	bool is_narrow; /* the terminal has no room for all the figures of several runs beside the names */

	/* For perf's table alone. */
	struct method method;
	uint64_t order; /* the recording whose column sorts the rows */
	bool shows_periods, shows_formulas, baseline_only;
	bool is_relative; /* shares are of what the filters leave */
};

/* "delta", "delta-abs", "ratio" or "wdiff:W1,W2" */
MUST_CHECK struct wick_error *method_parse(struct method *method, const char *text);

/* Takes a session of at least two recordings that is open and not yet started. */
MUST_CHECK struct wick_error *diff_print(struct session *session, const struct diff_options *options,
					 struct sink *sink);

/* The two tables, for one event. They return false when memory runs out. `shown` are `rows`, or have callers.
 */
MUST_CHECK bool diff_add_files(const struct diff_rows *rows, const struct event *event,
			       const struct diff_options *options, struct sink *sink);
MUST_CHECK bool diff_add_runs(const struct diff_rows *rows, const struct diff_rows *shown,
			      const struct event *event, const struct diff_options *options,
			      struct sink *sink);
