/* The keys that `report` groups its rows by, and how each is shown. */
#pragma once

#include "view/tally.h"

enum column {
	COLUMN_COMM,
	COLUMN_PID,
	COLUMN_TGID,
	COLUMN_CPU,
	COLUMN_DSO,
	COLUMN_SYMBOL,
	COLUMN_SRCFILE,
	COLUMN_SRCLINE,
	COLUMNS,
};

/* Empty for the default: comm, dso, symbol. */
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

/* "a,b" replaces the default, and "+a,b" adds to it. */
MUST_CHECK struct wick_error *column_list_parse(struct column_list *list, const char *text);
/* The same for a table that has another default. */
MUST_CHECK struct wick_error *column_list_parse_beside(struct column_list *list, const char *text,
						       struct column_list usual);
struct column_list column_list_or_default(const struct column_list *list);
bool column_list_has(const struct column_list *list, enum column column);
/* What a tally has to tell apart for these columns. */
struct tally_options column_list_needs(const struct column_list *list);
struct row_key column_list_key(const struct column_list *list, const struct tally *tally,
			       const struct origin *origin, const struct place *place);
/* The order of rows that weigh the same. */
int column_list_compare(const struct column_list *list, const struct tally *tally, const struct row_key *a,
			const struct row_key *b);

const char *column_name(enum column column);
const char *column_heading(enum column column);
/* The one value that a filter leaves the column, or NULL. */
const char *column_sole_value(enum column column, const struct filter_options *filter);
void column_add_cell(enum column column, const struct tally *tally, const struct row_key *key,
		     struct text *out);
/* The room that perf gives the cell, in a table of these columns. */
size_t column_cell_width(enum column column, const struct column_list *list, const struct tally *tally,
			 const struct row_key *key, struct text *scratch);
