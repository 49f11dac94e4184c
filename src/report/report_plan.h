/* What a report counts and shows, as the options and the recording decide between them. */
#pragma once

#include "perfdata/event_groups.h"
#include "report/column_spec.h"
#include "report/report.h"

/* Events that share a table, side by side. */
struct section_events {
	struct event_group recorded; /* or the one that --group makes */
	uint32_t first, count;
	bool is_forced;
};

/* Zero it and set the first two fields. */
struct report_plan {
	const struct report_options *options;
	struct session *session;
	enum sample_mode mode;
	struct chain_options chains;
	bool children, callers_first;
	bool replaces_columns; /* -F lists them all */
	struct text sort; /* the keys as text, with the default filled in; empty if -F alone gives them */
	struct column_list order; /* figures and keys, as they sort the rows */
	struct column_list shown; /* the same from left to right */
	struct column_list keys;  /* those of `order` that make a row */
	uint8_t levels[COLUMNS];  /* by key: where it is in a hierarchy, from 0 */
	size_t level_count;
	bool may_drop_latency;
	struct trace_keys trace_keys;
	VEC(struct section_events) sections; /* by event, once it is settled */
	bool has_groups;		     /* some section has several events */
};

/* Call it before session_start. */
MUST_CHECK struct wick_error *report_plan_make(struct report_plan *plan);
/* Asks for the traits that the columns need, and starts them. */
MUST_CHECK struct wick_error *report_plan_start_traits(const struct report_plan *plan, struct traits *traits);
/* Completes it with what only the whole recording tells. Returns false when memory runs out. */
MUST_CHECK bool report_plan_settle(struct report_plan *plan, const struct traits *traits);
void report_plan_release(struct report_plan *plan);

/* report_keys.c: fills in the lists of columns. */
MUST_CHECK struct wick_error *report_plan_choose_columns(struct report_plan *plan);

static inline bool report_plan_can_sort_by_self(const struct report_plan *plan)
{
	return plan->children && plan->order.len > 1 && plan->order.items[0] == COLUMN_CHILDREN &&
	       plan->order.items[1] == COLUMN_OVERHEAD;
}

static inline bool column_is_figure(enum column column)
{
	return column >= COLUMNS_OF_FIGURES && column < COLUMNS_OF_FIELDS;
}

void column_list_remove(struct column_list *list, enum column column);
