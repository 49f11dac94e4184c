/* What each row cost in each recording of a comparison. Rows meet by name, since builds differ. */
#pragma once

#include "view/comparison.h"
#include "view/report_columns.h"

struct diff_row {
	struct row_key key;
	bool is_hidden; /* by the filter of binaries and symbols */
};

/* Zero it and set the first two fields. Ids start at 1. */
struct diff_rows {
	const struct comparison *comparison;
	struct column_list columns;
	struct interner names;
	VEC(struct diff_row) by_id;
	struct weighted_keys cells; /* by row and recording */
};

/* The rows of one event, run by run. The readings' items are rows, and the pace has been found. */
struct event_trial {
	struct trial trial;
	struct readings readings;
	VEC(uint32_t) run_by_recording; /* + 1, or 0 for one that takes no part */
};

#define DIFF_COLUMNS                                                                                         \
	{                                                                                                    \
		{ COLUMN_DSO, COLUMN_SYMBOL }, 2                                                             \
	}

/* All the unnamed code of a binary is one row, as in perf. Returns false when memory runs out. */
MUST_CHECK bool diff_rows_sum(struct diff_rows *rows);
struct weight diff_rows_cell(const struct diff_rows *rows, uint32_t row, size_t recording);
void diff_rows_release(struct diff_rows *rows);

/* Fills in a zeroed trial. Returns false when memory runs out. */
MUST_CHECK bool event_trial_hold(struct event_trial *held, const struct diff_rows *rows,
				 const struct event *event);
void event_trial_release(struct event_trial *held);

static inline bool diff_row_is_of(const struct diff_row *row, const struct event *event)
{
	return row->key.origin.event == event && !row->is_hidden;
}
