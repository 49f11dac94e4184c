/* The lines of either table of `diff`: figures on the left, and then the row's keys. */
#pragma once

#include "diff/diff.h"

struct figure_column {
	char heading[40];
	size_t width;
};

/* Start it, add the figures' columns, measure the rows, and then write. Failure sticks in `out`. */
struct layout {
	const struct diff_rows *rows;
	const struct diff_options *options;
	struct text *out;
	VEC(struct figure_column) figures;
	struct column_list keys;
	size_t key_widths[COLUMNS];
	size_t next_figure; /* in the line being written */
	struct text cell;
};

struct layout layout_start(const struct diff_rows *rows, const struct diff_options *options,
			   struct text *out);
void layout_release(struct layout *layout);
/* It is widened to fit its heading. */
PRINTF_LIKE(3, 4) void layout_add_column(struct layout *layout, size_t width, const char *heading, ...);
void layout_measure(struct layout *layout, const struct row_key *key);

void layout_add_headings(struct layout *layout);
PRINTF_LIKE(2, 3) void layout_add_figure(struct layout *layout, const char *format, ...);
void layout_skip_figure(struct layout *layout);
/* Ends the line. NULL stands for the total. */
void layout_add_keys(struct layout *layout, const struct row_key *key);
/* What to call a row in a sentence. */
void layout_add_name(struct layout *layout, const struct row_key *key, bool is_in_full);
/* Whether two functions would be called the same unless that is done in full. */
bool layout_are_namesakes(const struct layout *layout, const struct row_key *a, const struct row_key *b);
