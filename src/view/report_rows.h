/* Sums a tally's paths into rows, and finds the stacks that run through each. */
#pragma once

#include "view/report_columns.h"

/* Part of a path: it starts at `index` and runs in the direction in which chains are shown. */
struct passage {
	uint32_t path, index;
};

struct row {
	const struct row_key *key;
	struct weight self;
	uint64_t children;  /* the period of the samples that have the row anywhere in their stack */
	uint32_t last_path; /* so that a path adds to the row once */
	uint32_t longest;   /* of its passages */
	bool wants_passages;
	VEC(struct passage) passages;
};

/* Zero it and set the first four fields. */
struct rows {
	const struct tally *tally;
	struct column_list columns;
	bool children;
	bool callers_first;
	struct interner keys;
	VEC(struct row) by_id;		  /* id 0 takes what the filter rejects */
	VEC(struct row_memo) by_place;	  /* for the origin that was asked about last */
	struct idmap by_origin_and_place; /* to id + 1; takes what by_place gives up */
	VEC(struct row *) sorted;	  /* by event, and then the heaviest first */
};

/* These return false when memory runs out. */
MUST_CHECK bool rows_sum(struct rows *rows);
/* Fills in the passages of the rows that want them. */
MUST_CHECK bool rows_find_passages(struct rows *rows);
void rows_release(struct rows *rows);

static inline uint64_t row_period(const struct rows *rows, const struct row *row)
{
	return rows->children ? row->children : row->self.period;
}

/* How many places a passage has. */
static inline uint32_t passage_length(const struct rows *rows, const struct path *path, uint32_t index)
{
	return !path->depth ? 0 : rows->callers_first ? path->depth - index : index + 1;
}
