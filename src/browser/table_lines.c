#include "browser/table_lines.h"

enum {
	INDENT = 2,
	KEY_GAP = 2,
	LEAST_KEY_WIDTH = 8,
	/* What the last key is given by cutting the others, and by leaving them out. */
	WANTED_LAST_WIDTH = 36,
	LEAST_LAST_WIDTH = 18,
	WIDEST = 1 << 16,
};

void table_lines_release(struct table_lines *lines)
{
	if (lines->table.out)
		report_table_release(&lines->table);
	text_release(&lines->cell);
}

void table_lines_load(struct table_lines *lines, const struct outline *outline)
{
	const struct browser *browser = outline->browser;
	table_lines_release(lines);
	*lines = (struct table_lines){
		outline, { &browser->sums->plan, browser->tally, browser_events(browser), &lines->cell }
	};
	report_table_start(&lines->table);
	vec_each(level, &browser->sums->levels)
		vec_each(row, &level->rows.sorted)
			if ((*row)->key->origin.event == browser_event(browser))
				report_table_measure(&lines->table, &level->rows, *row);
}

static bool is_key(const struct table_lines *lines, size_t index)
{
	return !lines->table.columns[index].spec->form;
}

/* Of the keys before `last` that are wider than `least`; or else `last`. */
static size_t find_widest(const struct table_lines *lines, size_t last, int least)
{
	size_t widest = last;
	for (size_t i = 0; i < last; i++) {
		if (is_key(lines, i) && !lines->table.columns[i].given_width && lines->widths[i] > least) {
			least = lines->widths[i];
			widest = i;
		}
	}
	return widest;
}

void table_lines_fit(struct table_lines *lines, int width)
{
	size_t last = 0;
	int spare = width - INDENT;
	for (size_t i = 0; i < lines->table.count; i++) {
		lines->widths[i] = (int)MIN(lines->table.columns[i].width, WIDEST);
		spare -= lines->widths[i] + (is_key(lines, i) ? KEY_GAP : 1);
		last = is_key(lines, i) ? i : last;
	}
	if (lines->table.level_count || !is_key(lines, last))
		return;
	int room = lines->widths[last] + spare;
	for (size_t widest; room < MIN(lines->widths[last], WANTED_LAST_WIDTH) &&
			    (widest = find_widest(lines, last, LEAST_KEY_WIDTH)) != last;
	     room++)
		lines->widths[widest]--;
	for (size_t i = 0; i < last && room < MIN(lines->widths[last], LEAST_LAST_WIDTH); i++) {
		room += is_key(lines, i) ? lines->widths[i] + KEY_GAP : 0;
		lines->widths[i] = is_key(lines, i) ? 0 : lines->widths[i];
	}
	lines->widths[last] = MIN(lines->widths[last], MAX(room, LEAST_KEY_WIDTH));
}

/* The table pads by bytes, and the pen by columns. */
static const char *cell_text_of(struct table_lines *lines, size_t index, const struct line *line)
{
	struct text *cell = &lines->cell;
	cell->len = 0;
	report_table_add_cell(&lines->table, &lines->table.columns[index], outline_rows(lines->outline, line),
			      line->row);
	while (cell->len && cell->data[cell->len - 1] == ' ')
		cell->len--;
	const char *text = text_string(cell);
	return text + (string_columns(text) > lines->widths[index] ? strspn(text, " ") : 0);
}

static void draw_heading(const struct table_lines *lines, size_t index, struct pen *pen)
{
	const char *heading = lines->table.columns[index].heading;
	if (!is_key(lines, index)) {
		pen_format(pen, "%*s ", lines->widths[index], heading);
	} else if (lines->widths[index]) {
		pen_write(pen, " ");
		pen_write_field(pen, heading, lines->widths[index]);
		pen_write(pen, " ");
	}
}

void table_lines_draw_headings(struct table_lines *lines, struct pen pen)
{
	const struct report_table *table = &lines->table;
	pen_fill(&pen, pen.x + INDENT);
	for (size_t i = 0; i < table->count; i++)
		if (!table->level_count || !is_key(lines, i))
			draw_heading(lines, i, &pen);
	const char *joint = " ";
	for (size_t level = 0; table->level_count && level < table->plan->level_count;
	     level++, joint = " / ") {
		for (const struct table_column *at = table->columns; at < table->columns + table->count;
		     at++) {
			if (!at->spec->form && table->plan->levels[at->column] == level) {
				pen_format(&pen, "%s%s", joint, at->heading + strspn(at->heading, " "));
				joint = "+";
			}
		}
	}
}

static void draw_cell(struct table_lines *lines, size_t index, const struct line *line, struct pen *pen)
{
	const struct column_spec *spec = lines->table.columns[index].spec;
	const struct rows *rows = outline_rows(lines->outline, line);
	enum style style = pen->style;
	if (!lines->widths[index])
		return;
	if (style == STYLE_PLAIN && spec->form == FIGURE_SHARE && spec->sum < SUM_LATENCY)
		pen->style = style_of_share(percent_of(row_sum(rows, line->row, spec->sum),
						       rows_whole(rows, line->row->key->origin.event)));
	pen_write(pen, spec->form ? "" : " ");
	pen_write_field(pen, cell_text_of(lines, index, line), lines->widths[index]);
	pen->style = style;
	pen_write(pen, " ");
}

static void draw_row(struct table_lines *lines, const struct line *line, struct pen *pen)
{
	const struct report_table *table = &lines->table;
	for (size_t i = 0; i < table->count; i++)
		if (!table->level_count || !is_key(lines, i))
			draw_cell(lines, i, line, pen);
	for (size_t i = 0; table->level_count && i < table->count; i++)
		if (is_key(lines, i) && table->plan->levels[table->columns[i].column] == line->level)
			draw_cell(lines, i, line, pen);
}

static void draw_side(const struct table_lines *lines, const struct line *line, struct pen *pen)
{
	pen->style = pen->style == STYLE_PLAIN ? STYLE_HEADING : pen->style;
	if (outline_rows(lines->outline, line)->parts & NEEDS_FUNCTION)
		pen_write(pen, line->of_callees ? "Callees" : "Callers");
	else
		pen_write(pen,
			  line->of_callees ? "From the outermost function" : "From the innermost function");
}

static void draw_call(struct table_lines *lines, const struct line *line, struct pen *pen)
{
	const struct browser *browser = lines->outline->browser;
	enum chain_value value = browser->sums->plan.chains.value;
	struct weight weight = line->weight;
	uint32_t place = outline_place(lines->outline, line);
	enum style style = pen->style;
	struct text *text = &lines->cell;
	text->len = 0;
	if (value == VALUE_PERCENT)
		text_add_percent(text, percent_of(weight.period, line->whole), 0);
	else
		text_add_decimal(text, value == VALUE_PERIOD ? weight.period : weight.count, 0);
	pen->style = style == STYLE_PLAIN ? style_of_share(percent_of(weight.period, line->whole)) : style;
	pen_format(pen, "%*s ", (int)text->len,
		   line->kind == LINE_CALL && line->index ? "" : text_string(text));
	pen->style = style;
	text->len = 0;
	if (line->kind == LINE_REST)
		text_format(text, "[%u more]", line->index);
	else
		chain_tree_add_name(&lines->outline->trees->chains, place, text);
	if (line->kind == LINE_CALL && browser->shows_binaries)
		text_format(text, "  %s",
			    place_module(browser->tally, tally_place(browser->tally, place))->short_label);
	pen_write_field(pen, text_string(text), pen->end - pen->x);
}

void table_lines_draw(struct table_lines *lines, const struct line *line, uint32_t outdent, struct pen pen)
{
	uint32_t depth = line->depth - (line->kind >= LINE_CALL ? MIN(outdent, line->depth) : 0);
	pen_fill(&pen, pen.x + (int)depth * INDENT);
	pen_format(&pen, "%c ", line->sign);
	if (line->kind == LINE_ROW)
		draw_row(lines, line, &pen);
	else if (line->kind == LINE_SIDE)
		draw_side(lines, line, &pen);
	else
		draw_call(lines, line, &pen);
	pen_fill(&pen, pen.end);
	lines->outline->browser->failed |= lines->cell.failed;
}
