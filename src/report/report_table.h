/* The headings and lines of one table of `report`: that of an event, or of a group of them. */
#pragma once

#include "report/report_rows.h"

struct table_column {
	enum column column;
	const struct column_spec *spec;
	const char *heading;
	size_t width;
	size_t given_width; /* by the user, or 0 */
	bool is_last;
};

/* Start it, measure its rows, and then write. Running out of memory sticks in `out`. */
struct report_table {
	const struct report_plan *plan;
	const struct tally *tally;
	struct section_events events;
	struct text *out;
	struct table_column columns[COLUMNS];
	size_t count;
	size_t level_count; /* that there is room for; 0 unless it is a hierarchy */
	struct text scratch;
};

/* Zero it and set the first four fields. */
void report_table_start(struct report_table *table);
void report_table_release(struct report_table *table);
/* Widens the columns of the keys that the row has. */
void report_table_measure(struct report_table *table, const struct rows *rows, const struct row *row);

/* The lines on the events, and the headings. */
void report_table_add_head(struct report_table *table);
/* The first of those lines, without its mark and its end. */
void report_table_add_samples(const struct report_table *table);
/* The events' periods, added up. */
uint64_t report_table_period(const struct report_table *table);
void report_table_add_cell(const struct report_table *table, const struct table_column *at,
			   const struct rows *rows, const struct row *row);
void report_table_add_row(struct report_table *table, const struct rows *rows, const struct row *row);
/* A row of a hierarchy, with the keys of one level, which has `depth` others above it. */
void report_table_add_node(struct report_table *table, const struct rows *rows, const struct row *row,
			   size_t level, size_t depth);
/* Says that all the rows below one at `depth` are too small. */
void report_table_add_gap(struct report_table *table, size_t depth);

/* Whether the table has a column for some key of that level. */
bool report_table_has_level(const struct report_table *table, size_t level);

enum {
	HIERARCHY_INDENT = 3
};

static inline const struct event *report_table_event(const struct report_table *table, uint32_t member)
{
	return table->tally->session->header->events.items[table->events.first + member];
}

/* Members without samples take no room. */
static inline bool report_table_shows(const struct report_table *table, uint32_t member)
{
	return tally_total(table->tally, report_table_event(table, member)).count;
}

static inline const char *report_table_separator(const struct report_table *table)
{
	return table->plan->options->separator ? table->plan->options->separator : "  ";
}
