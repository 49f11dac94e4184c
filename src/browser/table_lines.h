/* Sets the lines of an outline in columns that fit the window. */
#pragma once

#include "browser/outline.h"
#include "report/report_table.h"

/* Zero it, and then load it. It must not move. */
struct table_lines {
	const struct outline *outline;
	struct report_table table;
	struct text cell;
	int widths[COLUMNS]; /* like the table's columns; 0 for one that has no room */
};

/* Call it whenever the sums or the event have changed. */
void table_lines_load(struct table_lines *lines, const struct outline *outline);
/* Keys before the last one are cut or left out, so that it has room in so many columns. */
void table_lines_fit(struct table_lines *lines, int width);
void table_lines_draw_headings(struct table_lines *lines, struct pen pen);
/* A pen that is not plain keeps its style. Calls are indented by `outdent` levels less. */
void table_lines_draw(struct table_lines *lines, const struct line *line, uint32_t outdent, struct pen pen);
void table_lines_release(struct table_lines *lines);
