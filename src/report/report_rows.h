/* Sums a tally's paths into rows, and finds the stacks that run through each. */
#pragma once

#include "report/report_plan.h"

/* Part of a path: it starts at `index` and runs in the direction in which chains are shown. */
struct passage {
	uint32_t path, index;
};

struct passages {
	struct passage *items;
	size_t len, cap;
};

struct row {
	const struct row_key *key;
	struct weight self;
	uint64_t children;  /* the period of the samples that have the row anywhere in their stack */
	uint32_t last_path; /* so that a path adds to the row once */
	uint32_t longest;   /* of its passages */
	uint32_t place;	    /* one of those that it stands for */
	uint32_t origin;    /* likewise; 0 if it has no samples */
	bool wants_passages;
	struct passages passages;
};

struct rare_sums {
	uint64_t by_kind[SUMS - SUM_FIRST_RARE];
};

/* What a browser has narrowed a report to. The names are the catalog's. Zeroed, it leaves nothing out. */
struct row_zoom {
	enum zoom_scope {
		ZOOM_EVERYONE,
		ZOOM_COMMAND,
		ZOOM_PROCESS,
		ZOOM_THREAD
	} scope;
	struct origin who; /* its name, and as many of its ids as the scope needs */
	const char *dso;
	bool is_relative; /* shares are of what is left */
};

bool row_zoom_admits_origin(const struct row_zoom *zoom, const struct origin *origin);

/* Zero it and set the first six fields. */
struct rows {
	const struct tally *tally;
	const struct report_plan *plan; /* settled */
	bool children;
	bool callers_first;
	const struct row_zoom *zoom; /* or NULL */
	struct column_list columns;  /* some or all of the plan's keys */
	bool has[COLUMNS];	     /* the same by column */
	unsigned parts;		     /* and what they need */
	struct interner keys, traits;
	VEC(struct rare_sums) rare_sums;  /* by id */
	VEC(struct row) by_id;		  /* id 0 takes what the filter rejects */
	VEC(struct row_memo) by_place;	  /* for the origin that was asked about last */
	struct idmap by_origin_and_place; /* to id + 1; takes what by_place gives up */
	VEC(uint32_t) twin_by_origin;	  /* with a zoom: the first with the same keys; 0 if it is left out */
	VEC(uint64_t) kept;		  /* with a zoom, by event: the period that it leaves */
	VEC(struct row *) sorted;	  /* by event, in the plan's order; of a group, only the leader's */
};

/* These return false when memory runs out. */
MUST_CHECK bool rows_sum(struct rows *rows);
/* Fills in the passages of the rows that want them. */
MUST_CHECK bool rows_find_passages(struct rows *rows);
void rows_release(struct rows *rows);
/* report_order.c: the last step of rows_sum. */
MUST_CHECK bool rows_sort(struct rows *rows);

/* The row with the same keys for another event, or NULL. */
const struct row *rows_find_peer(const struct rows *rows, const struct row *row, const struct event *event);
/* The id of the row that holds a row with more keys. */
uint32_t rows_find_above(struct rows *rows, const struct row *lower);

/* Whether the filters and the zoom leave code at that place. */
bool rows_admit(const struct rows *rows, const struct place *place);

/* 0 if the path is left out. */
static ALWAYS_INLINE uint32_t rows_origin_of(const struct rows *rows, const struct path *path)
{
	return UNLIKELY(rows->zoom) ? rows->twin_by_origin.items[path->origin] : path->origin;
}

static inline uint32_t row_id(const struct rows *rows, const struct row *row)
{
	return (uint32_t)(row - rows->by_id.items);
}

static inline uint64_t row_sum(const struct rows *rows, const struct row *row, enum row_sum sum)
{
	if (sum < SUM_FIRST_RARE)
		return sum == SUM_SELF	     ? row->self.period
		       : sum == SUM_CHILDREN ? row->children
					     : row->self.count;
	uint32_t id = row_id(rows, row);
	return id < rows->rare_sums.len ? rows->rare_sums.items[id].by_kind[sum - SUM_FIRST_RARE] : 0;
}

static inline uint64_t row_period(const struct rows *rows, const struct row *row)
{
	return rows->children ? row->children : row->self.period;
}

/* The period that an event's shares are of. */
static inline uint64_t rows_whole(const struct rows *rows, const struct event *event)
{
	if (UNLIKELY(rows->zoom && rows->zoom->is_relative))
		return event->index < rows->kept.len ? rows->kept.items[event->index] : 0;
	return tally_total(rows->tally, event).period;
}

/* How many places a passage has. */
static inline uint32_t passage_length(bool callers_first, const struct path *path, uint32_t index)
{
	return !path->depth ? 0 : callers_first ? path->depth - index : index + 1;
}
