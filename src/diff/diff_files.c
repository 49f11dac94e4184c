/* The table of `perf diff`: a column for the baseline, and one for each other recording. */
#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "diff/diff_layout.h"

enum {
	DELTA_WIDTH = 7,
	NUMBER_WIDTH = 14,
	FORMULA_WIDTH = 70
};

struct table {
	const struct diff_rows *rows;
	const struct diff_options *options;
	size_t files;
	VEC(uint64_t) totals; /* by recording */
	VEC(uint32_t) shown;  /* rows */
};

/* A row in the baseline and in one other recording. */
struct pair {
	struct weight base, other;
	uint64_t base_total, other_total;
};

static void table_release(struct table *table)
{
	vec_release(&table->totals);
	vec_release(&table->shown);
}

static struct pair pair_of(const struct table *table, uint32_t row, size_t file)
{
	return (struct pair){ diff_rows_cell(table->rows, row, 0), diff_rows_cell(table->rows, row, file),
			      table->totals.items[0], table->totals.items[file] };
}

static bool is_delta(const struct method *method)
{
	return method->kind == METHOD_DELTA || method->kind == METHOD_DELTA_ABS;
}

/* The longer type holds a weighted difference of 64 bits exactly, and a larger one without wrapping. */
static long double compute(const struct method *method, struct pair pair)
{
	if (is_delta(method))
		return percent_of(pair.other.period, pair.other_total) -
		       percent_of(pair.base.period, pair.base_total);
	if (method->kind == METHOD_RATIO)
		return (double)pair.other.period / (double)MAX(pair.base.period, 1);
	return (long double)pair.other.period * method->weights[AFTER] -
	       (long double)pair.base.period * method->weights[BEFORE];
}

/* Higher comes first, and blanks last. In the column that sorts, N/A lies below every figure. */
static long double rank(const struct table *table, uint32_t row, size_t file, bool sorts)
{
	const struct method *method = &table->options->method;
	struct pair pair = pair_of(table, row, file);
	if (!file)
		return pair.base.period;
	if (!pair.other.count)
		return -INFINITY;
	if (sorts && !pair.base.count && !is_delta(method))
		return -DBL_MAX;
	return method->kind == METHOD_DELTA_ABS ? fabsl(compute(method, pair)) : compute(method, pair);
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct table *table = context;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	for (size_t i = 0; i <= table->files; i++) {
		size_t file = i ? i - 1 : table->options->order;
		long double rank_a = rank(table, a, file, !i), rank_b = rank(table, b, file, !i);
		if (rank_a != rank_b)
			return COMPARE(rank_b, rank_a);
	}
	const struct diff_rows *rows = table->rows;
	int order = column_list_compare(&rows->columns, &rows->comparison->tally, &rows->by_id.items[a].key,
					&rows->by_id.items[b].key);
	return order ? order : COMPARE(a, b);
}

static bool find_totals(struct table *table, const struct event *event)
{
	const struct diff_rows *rows = table->rows;
	for (size_t file = 0; file < table->files; file++) {
		uint64_t admitted = 0;
		vec_each(row, &diff_rows_of(rows, event)->rows)
			if (table->options->is_relative && !rows->by_id.items[*row].is_hidden)
				admitted += diff_rows_cell(rows, *row, file).period;
		uint64_t all = tally_part_total(&rows->comparison->tally, file, event).period;
		if (!vec_push(&table->totals, table->options->is_relative ? admitted : all))
			return false;
	}
	return true;
}

static bool is_shown(const struct table *table, uint32_t row)
{
	bool has_pair = false, is_large = false;
	for (size_t file = 0; file < table->files; file++) {
		struct pair pair = pair_of(table, row, file);
		has_pair |= file && pair.base.count && pair.other.count;
		is_large |= percent_of(pair.other.period, pair.other_total) >= table->options->percent_limit;
	}
	return is_large && (has_pair || !table->options->baseline_only);
}

static void add_column(const struct table *table, struct layout *layout, size_t width, const char *heading,
		       size_t file)
{
	if (table->files > 2)
		layout_add_column(layout, width, "%s/%zu", heading, file);
	else
		layout_add_column(layout, width, "%s", heading);
}

static void add_columns(const struct table *table, struct layout *layout)
{
	static const char *const headings[] = { [METHOD_DELTA_ABS] = "Delta Abs",
						[METHOD_DELTA] = "Delta",
						[METHOD_RATIO] = "Ratio",
						[METHOD_WEIGHTED] = "Weighted diff" };
	const struct diff_options *options = table->options;
	for (size_t file = 0; file < table->files; file++) {
		add_column(table, layout, !file || is_delta(&options->method) ? DELTA_WIDTH : NUMBER_WIDTH,
			   file ? headings[options->method.kind] : "Baseline", file);
		if (file && options->shows_formulas)
			add_column(table, layout, FORMULA_WIDTH, "Formula", file);
		if (options->shows_periods)
			add_column(table, layout, NUMBER_WIDTH, file ? "Period" : "Base period", file);
	}
}

static void add_head(const struct table *table, const struct event *event, struct layout *layout)
{
	text_format(layout->out, "# Event '%s'\n#\n", event->name);
	if (table->files > 2) {
		text_add_string(layout->out, "# Data files:\n");
		for (size_t file = 0; file < table->files; file++) {
			text_format(layout->out, "#  [%zu] ", file);
			text_add_printable(
				layout->out,
				table->rows->comparison->tally.session->recordings.items[file].path);
			text_add_string(layout->out, file ? " \n" : " (Baseline)\n");
		}
		text_add_string(layout->out, "#\n");
	}
	layout_add_headings(layout);
}

static void add_result(const struct method *method, struct pair pair, struct layout *layout)
{
	if (is_delta(method))
		layout_add_figure(layout, "%+.2Lf%%", compute(method, pair));
	else if (!pair.base.count)
		layout_add_figure(layout, "N/A");
	else if (method->kind == METHOD_RATIO)
		layout_add_figure(layout, "%*.6Lf", NUMBER_WIDTH, compute(method, pair));
	else if (layout->options->separator && compute(method, pair) == 0)
		layout_skip_figure(layout);
	else
		/* perf leaves this one a little to the left under a longer heading. */
		layout_add_figure(layout, "%*.0Lf%*s", NUMBER_WIDTH, compute(method, pair),
				  (int)layout->figures.items[layout->next_figure].width - NUMBER_WIDTH, "");
}

static void add_formula(const struct method *method, struct pair pair, struct layout *layout)
{
	if (is_delta(method))
		layout_add_figure(layout,
				  "(%" PRIu64 " * 100 / %" PRIu64 ") - (%" PRIu64 " * 100 / %" PRIu64 ")",
				  pair.other.period, pair.other_total, pair.base.period, pair.base_total);
	else if (method->kind == METHOD_RATIO)
		layout_add_figure(layout, "%" PRIu64 " / %" PRIu64, pair.other.period, pair.base.period);
	else
		layout_add_figure(layout, "(%" PRIu64 " * %" PRId64 ") - (%" PRIu64 " * %" PRId64 ")",
				  pair.other.period, method->weights[AFTER], pair.base.period,
				  method->weights[BEFORE]);
}

static void add_row(const struct table *table, uint32_t row, struct layout *layout)
{
	const struct diff_options *options = table->options;
	for (size_t file = 0; file < table->files; file++) {
		struct pair pair = pair_of(table, row, file);
		if (!pair.other.count)
			layout_skip_figure(layout);
		else if (file)
			add_result(&options->method, pair, layout);
		else
			layout_add_figure(layout, "%.2f%s", percent_of(pair.base.period, pair.base_total),
					  options->separator ? "" : "%");
		if (file && options->shows_formulas)
			pair.other.count ? add_formula(&options->method, pair, layout)
					 : layout_skip_figure(layout);
		if (options->shows_periods && (!file || pair.other.count))
			layout_add_figure(layout, "%" PRIu64, pair.other.period);
		else if (options->shows_periods)
			layout_skip_figure(layout);
	}
	layout_add_keys(layout, &table->rows->by_id.items[row].key);
}

bool diff_add_files(const struct diff_rows *rows, const struct event *event,
		    const struct diff_options *options, struct sink *sink)
{
	AUTO(table_release) struct table table = { rows, options, rows->comparison->tally.parts.len };
	AUTO(layout_release) struct layout layout = layout_start(rows, options, &sink->text);
	if (!find_totals(&table, event))
		return false;
	vec_each(row, &diff_rows_of(rows, event)->rows) {
		if (rows->by_id.items[*row].is_hidden || !is_shown(&table, *row))
			continue;
		if (!vec_push(&table.shown, *row))
			return false;
		layout_measure(&layout, &rows->by_id.items[*row].key);
	}
	if (table.shown.len)
		qsort_r(table.shown.items, table.shown.len, sizeof(uint32_t), compare_rows, &table);
	add_columns(&table, &layout);
	if (sink->text.failed)
		return false;
	if (!options->quiet)
		add_head(&table, event, &layout);
	for (size_t i = 0; i < table.shown.len && sink_relieve(sink); i++)
		add_row(&table, table.shown.items[i], &layout);
	return true;
}
