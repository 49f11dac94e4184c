#include "report/report_table.h"

#include "base/escape.h"

void report_table_release(struct report_table *table)
{
	table->out->failed |= table->scratch.failed;
	text_release(&table->scratch);
}

/* A key that a filter leaves one value is not shown, unless that would leave none. */
static bool is_dropped(const struct report_plan *plan, enum column column)
{
	const struct filter_options *filter = &plan->session->options->filter;
	if (plan->options->hierarchy || !column_sole_value(column, filter))
		return false;
	for (size_t i = 0; i < plan->keys.len; i++)
		if (!column_sole_value(plan->keys.items[i], filter))
			return true;
	return false;
}

/* NULL if the column is for other events. */
static const char *heading_of(const struct report_table *table, enum column column)
{
	const struct report_plan *plan = table->plan;
	if (column == COLUMN_OVERHEAD && plan->children && !plan->replaces_columns &&
	    !plan->options->hierarchy)
		return "Self";
	if (column < COLUMNS_OF_FIELDS)
		return column_heading(column);
	for (uint32_t member = 0; member < table->events.count; member++) {
		const struct trace_key *key = trace_keys_find(
			&plan->trace_keys, report_table_event(table, member), column - COLUMNS_OF_FIELDS);
		if (key)
			return key->name;
	}
	return NULL;
}

bool report_table_has_level(const struct report_table *table, size_t level)
{
	for (const struct table_column *at = table->columns; at < table->columns + table->count; at++)
		if (!at->spec->form && table->plan->levels[at->column] == level)
			return true;
	return false;
}

void report_table_start(struct report_table *table)
{
	const struct report_plan *plan = table->plan;
	const struct report_options *options = plan->options;
	size_t members = 0;
	for (uint32_t member = 0; member < table->events.count; member++)
		members += report_table_shows(table, member);
	for (size_t i = 0; i < plan->shown.len; i++) {
		enum column column = plan->shown.items[i];
		struct table_column new = { column, column_spec(column), heading_of(table, column),
					    .given_width =
						    i < options->widths.len ? options->widths.items[i] : 0,
					    .is_last = i + 1 == plan->shown.len && !options->hierarchy };
		if (!new.heading || is_dropped(plan, column))
			continue;
		new.width = MAX(strlen(new.heading), new.spec->width *(new.spec->form ? members : 1));
		if (new.given_width)
			new.width =
				new.spec->form ? MAX(new.width, new.given_width *members) : new.given_width;
		table->columns[table->count++] = new;
	}
	for (size_t level = 0; options->hierarchy && level < plan->level_count; level++)
		table->level_count += report_table_has_level(table, level);
	/* For that word perf adds a level of IPC figures. Its room is kept, so that the columns line up. */
	table->level_count += options->hierarchy && options->sort && strstr(options->sort, "symbol");
}

void report_table_measure(struct report_table *table, const struct rows *rows, const struct row *row)
{
	const struct report_options *options = table->plan->options;
	/* perf keeps room for an address among the binaries' names only in its usual layout. */
	static const struct column_list none;
	bool is_usual = !options->separator && !options->widths.len &&
			!table->tally->session->options->filter.dsos.strings.len;
	for (struct table_column *at = table->columns; at < table->columns + table->count; at++) {
		if (at->spec->form || at->given_width || (options->hierarchy && !rows->has[at->column]))
			continue;
		size_t needed = column_cell_width(at->column, is_usual ? &rows->columns : &none, table->tally,
						  row->key, &table->scratch);
		at->width = MAX(at->width, needed);
	}
}

static uint64_t whole_of(const struct rows *rows, const struct event *event, enum row_sum sum)
{
	if (sum == SUM_LATENCY || sum == SUM_CHILDREN_LATENCY)
		return rows->tally->traits->totals.items[event->index].latency;
	return rows_whole(rows, event);
}

/* One member's. `row` is NULL if it has nothing in this row. */
static ALWAYS_INLINE void add_figure(const struct report_table *table, const struct table_column *at,
				     const struct rows *rows, const struct row *row)
{
	const struct column_spec *spec = at->spec;
	bool is_share = spec->form == FIGURE_SHARE;
	size_t room = MAX(at->given_width ? at->given_width : spec->width, strlen(at->heading));
	unsigned width = table->plan->options->separator ? 0 : (unsigned)room - 1 - is_share;
	uint64_t sum = row ? row_sum(rows, row, spec->sum) : 0;
	text_add_char(table->out, ' ');
	if ((spec->sum == SUM_CHILDREN || spec->sum == SUM_CHILDREN_LATENCY) && !rows->children)
		text_format(table->out, "%*s", (int)room - 1, "N/A");
	else if (is_share)
		text_add_percent(table->out,
				 sum ? percent_of(sum, whole_of(rows, row->key->origin.event, spec->sum)) : 0,
				 width);
	else if (spec->form == FIGURE_NUMBER)
		text_add_decimal(table->out, sum, width);
	else
		text_format(table->out, "%*.1f", (int)width, sum ? (double)sum / (double)row->self.count : 0);
}

static ALWAYS_INLINE void pad(struct text *out, size_t end)
{
	if (out->len < end)
		text_add_repeated(out, ' ', end - out->len);
}

static void add_figures(const struct report_table *table, const struct table_column *at,
			const struct rows *rows, const struct row *row)
{
	size_t end = table->out->len + at->width;
	if (LIKELY(table->events.count == 1))
		add_figure(table, at, rows, row);
	for (uint32_t member = 0; table->events.count > 1 && member < table->events.count; member++)
		if (report_table_shows(table, member))
			add_figure(table, at, rows,
				   rows_find_peer(rows, row, report_table_event(table, member)));
	if (!at->is_last)
		pad(table->out, end);
}

/* Cuts what follows `start` to a width, between two characters. */
static void cut(struct text *out, size_t start, size_t width)
{
	if (out->len <= start + width)
		return;
	for (out->len = start + width; out->len > start && (out->data[out->len] & 0xc0) == 0x80;)
		out->len--;
}

static void move_right(struct text *out, size_t start, size_t width)
{
	size_t length = out->len - start;
	pad(out, start + width);
	if (out->failed || length >= width)
		return;
	memmove(out->data + out->len - length, out->data + start, length);
	memset(out->data + start, ' ', width - length);
}

static void add_key(const struct report_table *table, const struct table_column *at, const struct row *row)
{
	struct text *out = table->out;
	const char *separator = table->plan->options->separator;
	bool is_tree = table->level_count;
	size_t start = out->len;
	struct cell cell = column_cell(at->column, table->tally, row->key);
	cell.samples = row->self.count;
	at->spec->kind.add(&cell, out);
	if (UNLIKELY(at->given_width))
		cut(out, start, at->width);
	if (at->spec->alignment == ALIGN_RIGHT)
		move_right(out, start, at->width);
	else if (at->spec->alignment == ALIGN_LEFT || !(at->is_last || is_tree))
		pad(out, start + at->width);
	if (separator)
		text_mask(out, start, *separator, '.');
	size_t blanks = 0;
	while (is_tree && start + blanks < out->len && out->data[start + blanks] == ' ')
		blanks++;
	if (blanks) {
		out->len -= blanks;
		memmove(out->data + start, out->data + start + blanks, out->len - start);
	}
}

static ALWAYS_INLINE void add_separator(const struct report_table *table, bool is_first)
{
	if (LIKELY(!table->plan->options->separator))
		text_add(table->out, "  ", 2);
	else if (!is_first)
		text_add_string(table->out, table->plan->options->separator);
}

static ALWAYS_INLINE void add_cell(const struct report_table *table, const struct table_column *at,
				   const struct rows *rows, const struct row *row)
{
	if (at->spec->form)
		add_figures(table, at, rows, row);
	else
		add_key(table, at, row);
}

void report_table_add_cell(const struct report_table *table, const struct table_column *at,
			   const struct rows *rows, const struct row *row)
{
	add_cell(table, at, rows, row);
}

void report_table_add_row(struct report_table *table, const struct rows *rows, const struct row *row)
{
	for (const struct table_column *at = table->columns; at < table->columns + table->count; at++) {
		add_separator(table, at == table->columns);
		add_cell(table, at, rows, row);
	}
	text_add_char(table->out, '\n');
}

void report_table_add_node(struct report_table *table, const struct rows *rows, const struct row *row,
			   size_t level, size_t depth)
{
	const struct table_column *end = table->columns + table->count;
	size_t figures = 0;
	text_add_repeated(table->out, ' ', depth * HIERARCHY_INDENT);
	for (const struct table_column *at = table->columns; at < end; at++) {
		if (at->spec->form) {
			add_separator(table, !figures++);
			add_figures(table, at, rows, row);
		}
	}
	if (!table->plan->options->separator)
		text_add_repeated(table->out, ' ', (table->level_count - 1) * HIERARCHY_INDENT);
	for (const struct table_column *at = table->columns; at < end; at++) {
		if (!at->spec->form && table->plan->levels[at->column] == level) {
			add_separator(table, false);
			add_key(table, at, row);
		}
	}
	text_add_char(table->out, '\n');
}

void report_table_add_gap(struct report_table *table, size_t depth)
{
	size_t indent = table->plan->options->separator ? 0 : (table->level_count + depth) * HIERARCHY_INDENT;
	for (const struct table_column *at = table->columns; at < table->columns + table->count; at++)
		indent += at->spec->form ? at->width + 2 : 0;
	text_add_repeated(table->out, ' ', indent + 2);
	text_format(table->out, "no entry >= %.2f%%\n", table->plan->options->percent_limit);
}
