#include "diff/diff_layout.h"

#include <stdio.h>

#include "tally/flame_name.h"

#define TOTAL "[total]"
#define NO_SYMBOL "[no symbol]"

/* As in perf, a column that the filter leaves one value is dropped, unless that would leave none. */
struct layout layout_start(const struct diff_rows *rows, const struct diff_options *options, struct text *out)
{
	struct layout layout = { rows, options, out };
	for (size_t i = 0; i < rows->columns.len; i++)
		if (!column_sole_value(rows->columns.items[i],
				       &rows->comparison->tally.session->options->filter))
			layout.keys.items[layout.keys.len++] = rows->columns.items[i];
	if (!layout.keys.len || options->sides.of_runs)
		layout.keys = rows->columns;
	for (size_t i = 0; i < layout.keys.len; i++)
		layout.key_widths[i] = strlen(column_heading(layout.keys.items[i]));
	if (options->sides.of_runs)
		layout.key_widths[0] = MAX(layout.key_widths[0], strlen(TOTAL));
	return layout;
}

void layout_release(struct layout *layout)
{
	layout->out->failed |= layout->cell.failed;
	vec_release(&layout->figures);
	text_release(&layout->cell);
}

void layout_add_column(struct layout *layout, size_t width, const char *heading, ...)
{
	struct figure_column column;
	va_list args;
	va_start(args, heading);
	vsnprintf(column.heading, sizeof(column.heading), heading, args);
	va_end(args);
	column.width = MAX(width, strlen(column.heading));
	layout->out->failed |= !vec_push(&layout->figures, column);
}

/* Whether the cell stands for all the unnamed code of a binary. */
static bool is_pooled(enum column column, const struct row_key *key)
{
	return !key->place.function &&
	       (column == COLUMN_SYMBOL || (column == COLUMN_SRCLINE && !key->place.line));
}

static void fill_cell(struct layout *layout, enum column column, const struct row_key *key)
{
	layout->cell.len = 0;
	if (is_pooled(column, key))
		text_add_string(&layout->cell, NO_SYMBOL);
	else
		column_add_cell(column, &layout->rows->comparison->tally, key, &layout->cell);
}

void layout_measure(struct layout *layout, const struct row_key *key)
{
	for (size_t i = 0; i < layout->keys.len; i++) {
		enum column column = layout->keys.items[i];
		/* perf's table leaves room for the address that perf shows there. */
		bool is_short = is_pooled(column, key) &&
				(column == COLUMN_SRCLINE || layout->options->sides.of_runs);
		size_t width =
			is_short ? strlen(NO_SYMBOL)
				 : column_cell_width(column, &layout->rows->columns,
						     &layout->rows->comparison->tally, key, &layout->cell);
		layout->key_widths[i] = MAX(layout->key_widths[i], width);
	}
}

static const char *separator(const struct layout *layout)
{
	return layout->options->separator ? layout->options->separator : "  ";
}

/* perf pads its fields even between separators. */
static size_t padding(const struct layout *layout, size_t width, size_t used)
{
	return used < width && !(layout->options->separator && layout->options->sides.of_runs) ? width - used
											       : 0;
}

static void add_heading_line(struct layout *layout, bool is_rule)
{
	struct text *out = layout->out;
	size_t figures = layout->figures.len;
	for (size_t i = 0; i < figures + layout->keys.len; i++) {
		bool is_key = i >= figures;
		const char *heading = is_key ? column_heading(layout->keys.items[i - figures])
					     : layout->figures.items[i].heading;
		size_t width = is_key ? layout->key_widths[i - figures] : layout->figures.items[i].width;
		bool ends_unpadded = i + 1 == figures + layout->keys.len && layout->options->sides.of_runs;
		size_t blanks = ends_unpadded ? 0 : padding(layout, width, strlen(heading));
		text_add_string(out, i ? separator(layout) : "# ");
		if (is_rule)
			text_add_repeated(out, '.', width);
		else
			text_format(out, "%*s", (is_key ? -1 : 1) * (int)(strlen(heading) + blanks), heading);
	}
	text_add_char(out, '\n');
}

void layout_add_headings(struct layout *layout)
{
	add_heading_line(layout, false);
	if (layout->options->separator)
		return;
	add_heading_line(layout, true);
	text_add_string(layout->out, "#\n");
}

void layout_add_figure(struct layout *layout, const char *format, ...)
{
	if (layout->next_figure >= layout->figures.len)
		return;
	va_list args;
	va_start(args, format);
	layout->cell.len = 0;
	text_vformat(&layout->cell, format, args);
	va_end(args);
	bool is_separated = layout->options->separator;
	text_add_string(layout->out, layout->next_figure || !is_separated ? separator(layout) : "");
	size_t blanks = padding(layout, layout->figures.items[layout->next_figure++].width, layout->cell.len);
	text_add_repeated(layout->out, ' ', is_separated ? 0 : blanks);
	text_add(layout->out, layout->cell.data, layout->cell.len);
	text_add_repeated(layout->out, ' ', is_separated ? blanks : 0);
}

void layout_skip_figure(struct layout *layout)
{
	layout_add_figure(layout, "%s", "");
}

/* A dot takes the place of the separator, so that a name cannot split its line. */
static void add_cell(struct layout *layout)
{
	const char *rest = text_string(&layout->cell), *mark = layout->options->separator;
	for (const char *found; mark && (found = strstr(rest, mark)); rest = found + 1) {
		text_add(layout->out, rest, (size_t)(found - rest));
		text_add_char(layout->out, '.');
	}
	text_add_string(layout->out, rest);
}

static bool is_padded_at_the_end(enum column column)
{
	return column != COLUMN_SYMBOL && column != COLUMN_SRCLINE && column != COLUMN_SRCFILE;
}

void layout_add_keys(struct layout *layout, const struct row_key *key)
{
	size_t count = key || layout->options->separator ? layout->keys.len : 1;
	for (size_t i = 0; i < count; i++) {
		enum column column = layout->keys.items[i];
		layout->cell.len = 0;
		if (key)
			fill_cell(layout, column, key);
		else if (!i)
			text_add_string(&layout->cell, TOTAL);
		text_add_string(layout->out, separator(layout));
		add_cell(layout);
		if (i + 1 < count || (is_padded_at_the_end(column) && !layout->options->sides.of_runs))
			text_add_repeated(layout->out, ' ',
					  padding(layout, layout->key_widths[i], layout->cell.len));
	}
	text_add_char(layout->out, '\n');
	layout->next_figure = 0;
}

bool layout_are_namesakes(const struct layout *layout, const struct row_key *a, const struct row_key *b)
{
	const struct tally *tally = &layout->rows->comparison->tally;
	const char *first = place_function(tally, &a->place)->name,
		   *second = place_function(tally, &b->place)->name;
	if (!first || !second || !strcmp(first, second))
		return false;
	AUTO(text_release) struct text one = { 0 }, other = { 0 };
	flame_add_brief_name(&one, first);
	flame_add_brief_name(&other, second);
	return !strcmp(text_string(&one), text_string(&other));
}

void layout_add_name(struct layout *layout, const struct row_key *key, bool is_in_full)
{
	const struct tally *tally = &layout->rows->comparison->tally;
	enum column last = layout->keys.items[layout->keys.len - 1];
	const char *function = place_function(tally, &key->place)->name;
	if (function && !key->place.line && is_in_full) {
		text_add_printable(layout->out, function);
	} else if (function && !key->place.line) {
		flame_add_brief_name(layout->out, function);
	} else if (is_pooled(last, key)) {
		text_format(layout->out, "the unnamed code%s%s", key->dso ? " in " : "",
			    key->dso ? key->dso : "");
	} else {
		fill_cell(layout, last, key);
		const char *cell = text_string(&layout->cell);
		text_add_string(layout->out, cell + strspn(cell, " "));
	}
}
