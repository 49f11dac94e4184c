/* A report before it is shown: what was counted, and the rows that this makes. */
#pragma once

#include "report/report_rows.h"

/* The rows of one level of a hierarchy, which have the keys of the levels above too. */
struct report_level {
	struct rows rows;
	/* By row: the first below it, and the next below the same one, as ids. */
	VEC(uint32_t) first_child, next_sibling;
};

/* Zero it, and set the plan's first two fields and the next one. It must not move. */
struct report_sums {
	struct report_plan plan;
	bool is_browsed; /* so threads, functions and frames are told apart, whatever the keys */
	struct traits traits;
	struct tally tally;
	VEC(struct report_level) levels; /* one, unless it is a hierarchy */
};

/* Makes the plan, and says what a tally has to count for it. The session must not have been started. */
MUST_CHECK struct wick_error *report_sums_prepare(struct report_sums *sums, struct tally_options *needs);
/* Does that, and counts the whole session. */
MUST_CHECK struct wick_error *report_sums_collect(struct report_sums *sums);
/*
 * Makes the levels anew from the tally. It borrows the zoom, which may be NULL. False when memory runs out.
 */
MUST_CHECK bool report_sums_add_up(struct report_sums *sums, const struct row_zoom *zoom);
void report_sums_release(struct report_sums *sums);

/* Whether the events have samples, and are not the later members of a group. */
bool report_sums_have_table(const struct report_sums *sums, uint32_t event);
/* Whether the row is within the limit on shares. */
bool report_sums_show(const struct report_sums *sums, const struct rows *rows, const struct row *row);
/* report.c: the tables as text, without what comes before and after them. */
void report_sums_print(struct report_sums *sums, struct sink *sink);
