/* The columns of `report` and `diff`: the keys that make a row, and the figures that it shows. */
#pragma once

#include "tally/tally.h"

/* A place in one of the tables of column_spec.h. Only those that code refers to are named. */
enum column {
	COLUMN_FAMILY = 32, /* the room that each table has */

	COLUMN_PID = 0,
	COLUMN_TGID,
	COLUMN_COMM,
	COLUMN_DSO,
	COLUMN_SYMBOL,
	COLUMN_CPU,
	COLUMN_SRCLINE,
	COLUMN_SRCFILE,
	COLUMN_MACHINE,
	COLUMN_VCPU,

	COLUMNS_OF_SAMPLES = COLUMN_FAMILY,
	COLUMN_PARENT = COLUMNS_OF_SAMPLES,
	COLUMN_PARALLELISM,
	COLUMN_WEIGHT,
	COLUMN_WEIGHT2,
	COLUMN_WEIGHT3,
	COLUMN_WEIGHT3_SUM,

	COLUMNS_OF_BRANCHES = 2 * COLUMN_FAMILY,
	COLUMNS_OF_MEMORY = 3 * COLUMN_FAMILY,

	COLUMNS_OF_FIGURES = 4 * COLUMN_FAMILY,
	COLUMN_OVERHEAD = COLUMNS_OF_FIGURES,
	COLUMN_LATENCY,
	COLUMN_KERNEL,
	COLUMN_USER,
	COLUMN_GUEST_KERNEL,
	COLUMN_GUEST_USER,
	COLUMN_CHILDREN,
	COLUMN_CHILDREN_LATENCY,
	COLUMN_SAMPLES,
	COLUMN_PERIOD,

	COLUMNS_OF_FIELDS = 5 * COLUMN_FAMILY,
	COLUMNS = 6 * COLUMN_FAMILY,
};

struct column_list {
	enum column items[COLUMNS];
	size_t len;
};

/* What tells rows apart. Whatever no column shows is zero. */
struct row_key {
	struct origin origin;
	const char *dso;
	struct place place;
};

/* For the keys of threads and code alone: "a,b" replaces the usual ones, and "+a,b" adds to them. */
MUST_CHECK struct wick_error *column_list_parse_beside(struct column_list *list, const char *text,
						       struct column_list usual);
bool column_list_has(const struct column_list *list, enum column column);
/* Appends a column, unless it is there. */
void column_list_add(struct column_list *list, enum column column);
/* What a tally has to tell apart for these columns, but for their traits. */
struct tally_options column_list_needs(const struct column_list *list);
/* Fails if the session's samples cannot tell what one of the columns shows. */
MUST_CHECK struct wick_error *column_list_check(const struct column_list *list,
						const struct session *session);
struct row_key column_list_key(const struct column_list *list, const struct tally *tally,
			       const struct origin *origin, const struct place *place);
/* The order of rows that weigh the same. */
int column_list_compare(const struct column_list *list, const struct tally *tally, const struct row_key *a,
			const struct row_key *b);

const char *column_heading(enum column column);
/* The one value that a filter leaves the column, or NULL. */
const char *column_sole_value(enum column column, const struct filter_options *filter);
void column_add_cell(enum column column, const struct tally *tally, const struct row_key *key,
		     struct text *out);
/* The room that perf gives the cell, in a table of these columns. */
size_t column_cell_width(enum column column, const struct column_list *list, const struct tally *tally,
			 const struct row_key *key, struct text *scratch);
