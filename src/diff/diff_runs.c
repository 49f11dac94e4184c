/* The table for several runs a side: what each row costs in a run, and whether that changed beyond noise. */
#include <math.h>

#include "diff/diff_layout.h"
#include "tally/library_names.h"

enum {
	VAST_NOISE_PERCENT = 25,
	SUSPECT_PERCENT = 75, /* of the noise */
	MEAN_WIDTH = 12,
	PERCENT_WIDTH = 7,
	MAX_ROWS_TOLD = 4,
	ENOUGH_RUNS = 5
};

/* With callers, all that a change passes through has changed alike, and the program's own code tells most. */
enum standing {
	OF_LIBRARY,
	COMPILED,
	GENERATED, /* by a runtime, whose own functions are the compiled ones */
};

struct line {
	const struct row_key *key; /* NULL for the total */
	struct series series;
	struct change change;
	enum standing standing;
};

struct table {
	const struct event *event;
	bool has_callers;
	struct event_trial held;
	struct line total;
	VEC(struct line) lines; /* by the row's number, until they are chosen and sorted */
	size_t small;		/* how many are not shown */
};

static void table_release(struct table *table)
{
	event_trial_release(&table->held);
	vec_release(&table->lines);
}

static const struct diff_row *row_of(const struct diff_rows *rows, const struct event *event,
				     const struct reading *reading)
{
	return &rows->by_id.items[diff_rows_of(rows, event)->rows.items[reading->item - 1]];
}

static bool sum_total(struct table *table, const struct diff_rows *rows)
{
	const struct trial *trial = &table->held.trial;
	AUTO(heap_drop) struct weight *totals = calloc(trial->runs.len, sizeof(*totals));
	if (!totals)
		return false;
	vec_each(reading, &table->held.readings)
		if (!row_of(rows, table->event, reading)->is_hidden)
			weight_add(&totals[reading->run], reading->weight);
	for (uint32_t run = 0; run < trial->runs.len; run++)
		series_add(&table->total.series, trial, &(struct reading){ 0, run, totals[run] });
	return true;
}

static enum standing standing_of(const struct diff_rows *rows, const struct row_key *key)
{
	const struct tally *tally = &rows->comparison->tally;
	const struct module *module = place_module(tally, &key->place);
	const char *name = place_function(tally, &key->place)->name;
	if (!rows->has_callers || !name)
		return OF_LIBRARY;
	if (module->key.kind == MODULE_JIT)
		return GENERATED;
	return module->key.kind != MODULE_FILE || binary_is_the_systems(module->short_label) ||
			       function_is_standard(name)
		       ? OF_LIBRARY
		       : COMPILED;
}

static bool sum_lines(struct table *table, const struct diff_rows *rows)
{
	AUTO(vec_drop) struct readings readings = { 0 };
	if (!vec_cover(&table->lines, diff_rows_of(rows, table->event)->rows.len) ||
	    !event_trial_read(&table->held, rows, table->event, &readings))
		return false;
	vec_each(reading, &readings) {
		const struct diff_row *row = row_of(rows, table->event, reading);
		struct line *line = &table->lines.items[reading->item];
		if (row->is_hidden)
			continue;
		line->standing = line->key ? line->standing : standing_of(rows, &row->key);
		line->key = &row->key;
		reading->item = rows->has_callers ? 0 : reading->item; /* the pace is not from those */
		series_add(&line->series, &table->held.trial, reading);
	}
	return true;
}

static bool is_large(const struct table *table, const struct line *line, enum side side, double percent_limit)
{
	double cost = line->series.raw[side].plain;
	return line->series.samples[side] &&
	       100 * cost >= percent_limit * table->total.series.raw[side].plain;
}

/*
 * A row's part of the chance of a false alarm is its part of the cost, so many small rows hide no large one.
 */
static void judge_lines(struct table *table, double percent_limit)
{
	const struct trial *trial = &table->held.trial;
	table->total.change = trial_judge_total(trial, &table->total.series);
	size_t kept = 0;
	double cost = 0;
	vec_each(line, &table->lines)
		cost += series_cost(&line->series);
	vec_each(line, &table->lines) {
		if (!line->key)
			continue;
		line->change = trial_judge(trial, &line->series, series_cost(&line->series) / cost);
		if (line->change.verdict == CHANGED || is_large(table, line, BEFORE, percent_limit) ||
		    is_large(table, line, AFTER, percent_limit))
			table->lines.items[kept++] = *line;
		else
			table->small++;
	}
	table->lines.len = kept;
}

/*
 * What changed goes by how much, and the rest by its size. A caller changes by as much as its callee, but by
 * a smaller part of itself.
 */
static double weight_of(const struct table *table, const struct line *line)
{
	double before = series_mean(&line->series, &table->held.trial, BEFORE);
	double after = series_mean(&line->series, &table->held.trial, AFTER);
	bool goes_by_change =
		line->change.verdict || (table->has_callers && !trial_can_judge(&table->held.trial));
	if (!goes_by_change || (before == 0 && !table->has_callers))
		return before + after;
	double change = line->change.verdict && before > 0 ? before * fabs(line->change.net) : after - before;
	return table->has_callers ? change * change / fmax(before, after) : change;
}

static int compare_lines(const void *left, const void *right, void *table)
{
	const struct line *a = left, *b = right;
	if (a->change.verdict != b->change.verdict)
		return COMPARE(b->change.verdict, a->change.verdict);
	if (a->change.verdict && a->standing != b->standing)
		return COMPARE(b->standing, a->standing);
	double weight_a = weight_of(table, a), weight_b = weight_of(table, b);
	return weight_a != weight_b ? COMPARE(weight_b, weight_a) : COMPARE(a->key, b->key);
}

/* In little room, the one figure of change is that which the verdict goes by. */
static void add_columns(const struct table *table, struct layout *layout)
{
	bool shows_all = !layout->options->is_narrow, can_judge = trial_can_judge(&table->held.trial);
	for (enum side side = BEFORE; side < SIDES; side++) {
		layout_add_column(layout, MEAN_WIDTH, side == BEFORE ? "Before" : "After");
		if (shows_all)
			layout_add_column(layout, 0, "Spread");
	}
	if (shows_all || !can_judge)
		layout_add_column(layout, PERCENT_WIDTH, "Change");
	if (shows_all || can_judge)
		layout_add_column(layout, PERCENT_WIDTH, "Net");
	if (shows_all)
		layout_add_column(layout, PERCENT_WIDTH, "Noise");
	if (shows_all || can_judge)
		layout_add_column(layout, PERCENT_WIDTH, "Verdict");
}

/* Between separators, figures are bare numbers. */
static void add_percent(struct layout *layout, bool is_known, bool has_sign, double fraction)
{
	double percent = fabs(fraction) < 0.0005 ? fabs(100 * fraction) : 100 * fraction; /* no "-0.0" */
	int decimals = fabs(percent) < 999.9;
	if (!is_known || !isfinite(percent))
		layout_skip_figure(layout);
	else if (layout->options->separator)
		layout_add_figure(layout, "%.2f", percent);
	else
		layout_add_figure(layout, has_sign ? "%+.*f%%" : "%.*f%%", decimals, percent);
}

static const char *verdict_word(const struct line *line)
{
	const struct change *change = &line->change;
	if (change->verdict != CHANGED)
		return !change->verdict ? "" : change->net > 0 ? "(more)" : "(less)";
	if (!line->series.samples[BEFORE] || !line->series.samples[AFTER])
		return line->series.samples[AFTER] ? "new" : "gone";
	return change->net > 0 ? "more" : "less";
}

static void add_line(const struct table *table, const struct line *line, struct layout *layout)
{
	const struct trial *trial = &table->held.trial;
	bool shows_all = !layout->options->is_narrow, can_judge = trial_can_judge(trial);
	for (enum side side = BEFORE; side < SIDES; side++) {
		double mean = series_mean(&line->series, trial, side);
		if (event_is_timed(table->event) && !layout->options->separator)
			layout_add_figure(layout, "%.2f ms", mean / 1e6);
		else
			layout_add_figure(layout, "%.1f", mean);
		if (shows_all)
			add_percent(layout, trial->run_counts[side] > 1 && mean > 0, false,
				    series_spread(&line->series, trial, side));
	}
	if (shows_all || !can_judge)
		add_percent(layout, true, true, series_change(&line->series, trial));
	if (shows_all || can_judge)
		add_percent(layout, can_judge, true, line->change.net);
	if (shows_all)
		add_percent(layout, can_judge, false, change_margin(&line->change));
	if (shows_all || can_judge)
		layout_add_figure(layout, "%s", verdict_word(line));
	layout_add_keys(layout, line->key);
}

static void add_amount(const struct line *line, struct text *out)
{
	if (line->series.samples[BEFORE] && line->series.samples[AFTER])
		text_format(out, " costs %.1f%% %s", 100 * fabs(line->change.net), verdict_word(line));
	else
		text_format(out, " is %s", verdict_word(line));
}

/* "Within noise" reads as "the same", which it is not if the noise is vast. */
static bool is_total_unclear(const struct table *table)
{
	return !table->total.change.verdict && 100 * change_margin(&table->total.change) > VAST_NOISE_PERCENT;
}

static void add_changes(const struct table *table, size_t changed, struct layout *layout)
{
	text_add_string(layout->out, "# Changed beyond noise: ");
	for (size_t i = 0; i < MIN(changed, MAX_ROWS_TOLD); i++) {
		const struct row_key *key = table->lines.items[i].key;
		bool has_namesake = false;
		for (size_t other = 0; other < MIN(changed, MAX_ROWS_TOLD); other++)
			has_namesake |= layout_are_namesakes(layout, key, table->lines.items[other].key);
		layout_add_name(layout, key, has_namesake);
		add_amount(&table->lines.items[i], layout->out);
		text_add_string(layout->out, i + 1 < changed ? ", " : "; ");
	}
	if (changed > MAX_ROWS_TOLD)
		text_format(layout->out, "and %zu more; ", changed - MAX_ROWS_TOLD);
	text_add_string(layout->out, "the total");
	if (table->total.change.verdict)
		add_amount(&table->total, layout->out);
	else
		text_add_string(layout->out, is_total_unclear(table) ? " is unclear" : " is within noise");
	text_add_string(layout->out, ".\n");
}

/* Without it, a real change that these runs are too few to prove would read as none. */
static void add_suspect(const struct table *table, struct layout *layout)
{
	vec_each(line, &table->lines) {
		double margin = change_margin(&line->change);
		if (line->change.verdict || !isfinite(line->change.net) ||
		    100 * fabs(line->change.net) < SUSPECT_PERCENT * margin ||
		    series_cost(&line->series) < series_cost(&table->total.series) / 10)
			continue;
		text_add_string(layout->out, "# ");
		layout_add_name(layout, line->key, false);
		text_format(layout->out,
			    " may cost %.1f%% %s, which more runs or a higher -F would settle.\n",
			    100 * fabs(line->change.net), line->change.net > 0 ? "more" : "less");
		return;
	}
}

static void add_summary(const struct table *table, struct layout *layout)
{
	const struct trial *trial = &table->held.trial;
	struct text *out = layout->out;
	size_t changed = 0, alike = 0;
	vec_each(line, &table->lines) {
		changed += line->change.verdict == CHANGED;
		alike += line->change.verdict == CHANGED_WITH_THE_REST;
	}
	text_add_string(out, "#\n");
	if (table->small)
		text_format(out, "# Not shown: %zu row%s below %g%%.\n", table->small, plural(table->small),
			    layout->options->percent_limit);
	if (!table->lines.len && !table->small) {
		text_add_string(out, "# No samples pass the filters, so nothing was compared.\n");
		return;
	}
	if (attr_is_clock(&table->event->attr) && table->event->attr.flags & ATTR_EXCLUDE_KERNEL)
		text_add_string(out, "# Not shown: time in the kernel, since only user space was sampled.\n");
	if (!trial_can_judge(trial)) {
		text_add_string(out,
				"# One run a side cannot tell change from noise; record five or more.\n");
		return;
	}
	if (trial->runs.len < (size_t)SIDES * ENOUGH_RUNS)
		text_add_string(out, "# So few runs prove only large changes; record five or more a side.\n");
	else if (is_total_unclear(table))
		text_format(
			out,
			"# The runs vary too much to prove a change of the total below %.0f%%; record more of them.\n",
			100 * change_margin(&table->total.change));
	AUTO(text_release) struct text shift = { 0 };
	trial_add_shift(trial, &shift);
	if (shift.len)
		text_format(out, "# %s%s\n", text_string(&shift),
			    trial_may_blame_machine(trial) ? " Let the sides' runs take turns." : "");
	if (!changed)
		add_suspect(table, layout);
	if (changed || table->total.change.verdict)
		add_changes(table, changed, layout);
	else if (alike)
		text_add_string(out, "# No row changed on its own, and the total is within noise.\n");
	else
		text_add_string(out, "# Nothing changed beyond noise.\n");
}

bool diff_add_runs(const struct diff_rows *rows, const struct diff_rows *shown, const struct event *event,
		   const struct diff_options *options, struct sink *sink)
{
	AUTO(table_release) struct table table = { event, shown->has_callers };
	AUTO(layout_release) struct layout layout = layout_start(shown, options, &sink->text);
	if (!event_trial_hold(&table.held, rows, event) || !sum_total(&table, rows) ||
	    !sum_lines(&table, shown))
		return false;
	judge_lines(&table, options->percent_limit);
	qsort_r(table.lines.items, table.lines.len, sizeof(struct line), compare_lines, &table);
	vec_each(line, &table.lines)
		layout_measure(&layout, line->key);
	add_columns(&table, &layout);
	if (!options->quiet) {
		const uint32_t *runs = table.held.trial.run_counts;
		text_format(&sink->text, "# Event '%s', as the mean of %u run%s before and %u after%s\n#\n",
			    event->name, runs[BEFORE], plural(runs[BEFORE]), runs[AFTER],
			    table.has_callers ? "; each row with what it calls" : "");
		layout_add_headings(&layout);
	}
	add_line(&table, &table.total, &layout);
	for (size_t i = 0; i < table.lines.len && sink_relieve(sink); i++)
		add_line(&table, &table.lines.items[i], &layout);
	if (!options->quiet)
		add_summary(&table, &layout);
	return true;
}
