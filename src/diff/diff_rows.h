/* What each row cost in each recording of a comparison. Rows meet by name, since builds differ. */
#pragma once

#include "diff/comparison.h"
#include "report/report_columns.h"

struct diff_row {
	struct row_key key;
	bool is_hidden;	 /* by the filter of binaries and symbols */
	uint32_t number; /* among the rows of its event, from 1 */
	uint32_t last_path;
};

/* The ids of one event's rows and cells. */
struct event_rows {
	VEC(uint32_t) rows, cells;
};

/* Zero it and set the first three fields. Ids start at 1. */
struct diff_rows {
	const struct comparison *comparison;
	struct column_list columns;
	bool has_callers; /* a row's cost includes its callees', so rows overlap */
	struct interner names;
	VEC(struct diff_row) by_id;
	struct weighted_keys cells; /* by row and recording */
	VEC(struct event_rows) by_event;
};

/*
 * The rows of one event, run by run. The readings' items are the rows' numbers, and the pace has been found.
 */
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

/* Fills in a zeroed trial from rows that do not overlap. Returns false when memory runs out. */
MUST_CHECK bool event_trial_hold(struct event_trial *held, const struct diff_rows *rows,
				 const struct event *event);
/* Likewise, the readings of other rows of the same comparison. */
MUST_CHECK bool event_trial_read(const struct event_trial *held, const struct diff_rows *rows,
				 const struct event *event, struct readings *readings);
void event_trial_release(struct event_trial *held);

static inline struct event_rows *diff_rows_of(const struct diff_rows *rows, const struct event *event)
{
	return &rows->by_event.items[event->index];
}
