/* The counts for people, in perf's columns. */
#include <inttypes.h>
#include <math.h>

#include "stat/format.h"

enum {
	TIME_WIDTH = 16,
	COMM_WIDTH = 16,
	TID_WIDTH = 7,
	METERS_WIDTH = 4,
	VALUE_WIDTH = 18,
	NARROWEST_UNIT = 4,
	EVENT_WIDTH = 32,
	CGROUP_WIDTH = 16,
	FIGURE_WIDTH = 38,
	FIGURE_COLUMN_WIDTH = 20,
	LONGEST_BAR = 200,
};

static const int place_widths[] = { [BY_CPU] = 6,  [BY_CORE] = 18,  [BY_CACHE] = 22, [BY_CLUSTER] = 20,
				    [BY_DIE] = 12, [BY_SOCKET] = 6, [BY_NODE] = 6 };

/* Fills up what was added since `start`. */
static void pad(struct text *out, size_t start, size_t width)
{
	text_add_repeated(out, ' ', width - MIN(width, out->len - start));
}

static void add_padded(struct text *out, const char *name, size_t width)
{
	size_t start = out->len;
	text_add_printable(out, name);
	pad(out, start, width);
}

static size_t unit_width(const struct sheet *sheet)
{
	size_t width = NARROWEST_UNIT;
	vec_each(spec, &sheet->agenda->specs)
		width = spec->unit ? MAX(width, strlen(spec->unit)) : width;
	return width;
}

static void add_title(const struct sheet *sheet, struct text *out)
{
	const struct target_options *target = &sheet->options->target;
	text_add_string(out, "\n Performance counter stats for ");
	if (sheet->agenda->kind == TARGET_TASKS) {
		text_add_string(out, target->pids.len ? "process id '" : "thread id '");
		number_list_format(target_tasks(target), false, out);
	} else if (sheet->agenda->kind == TARGET_CPUS) {
		text_add_string(out, target->cpus.len ? "'CPU(s) " : "'system wide");
		number_list_format(&target->cpus, true, out);
	} else {
		for (char *const *word = target->command; *word; word++) {
			text_add_char(out, word == target->command ? '\'' : ' ');
			text_add_printable(out, *word);
		}
	}
	text_add_char(out, '\'');
	if (sheet->options->runs > 1)
		text_format(out, " (%.0f runs)", sheet->times->elapsed.count);
	text_add_string(out, ":\n\n");
}

static void add_interval_titles(enum grouping grouping, struct text *out)
{
	text_format(out, "#%*s ", TIME_WIDTH - 1, "time");
	if (grouping == BY_THREAD)
		text_format(out, "%*s-%-*s ", COMM_WIDTH, "comm", TID_WIDTH, "pid");
	else if (grouping != BY_NOTHING)
		text_format(out, "%-*s %s", place_widths[grouping], grouping_name(grouping),
			    grouping >= BY_CORE ? "ctrs " : "");
}

static void add_start(const struct sheet *sheet, const struct origin *origin, struct text *out)
{
	enum grouping grouping = sheet->options->layout.grouping;
	const struct place *place = origin->place;
	if (!sheet->times)
		text_format(out, "%6" PRIu64 ".%09" PRIu64 " ", sheet->time / NS_PER_SECOND,
			    sheet->time % NS_PER_SECOND);
	if (origin->is_whole_core) {
		text_format(out, "%-*s ", place_widths[BY_CORE], place->name);
	} else if (grouping == BY_CPU) {
		text_format(out, "CPU%-3d ", place->number);
	} else if (grouping == BY_THREAD) {
		text_add_repeated(out, ' ', COMM_WIDTH - MIN(COMM_WIDTH, strlen(place->name)));
		text_add_printable(out, place->name);
		text_format(out, "-%-*d ", TID_WIDTH, place->number);
	} else if (grouping != BY_NOTHING) {
		text_format(out, "%-*s %*u ", place_widths[grouping], place->name, METERS_WIDTH,
			    origin->meters);
	}
}

static void add_cgroup(const char *cgroup, struct text *out)
{
	if (!cgroup)
		return;
	text_add_char(out, ' ');
	add_padded(out, cgroup, CGROUP_WIDTH);
}

static void add_figure_columns(const struct figure_line *line, bool as_titles, struct text *out)
{
	vec_each(figure, &line->values) {
		AUTO(text_release) struct text label = { 0 };
		figure_add_label(figure, &label);
		int width = (int)MAX(label.len, FIGURE_COLUMN_WIDTH);
		if (as_titles)
			text_format(out, " %*s", width, text_string(&label));
		else
			text_format(out, " %*.*f", width, figure_decimals(figure), fabs(figure->value));
	}
	text_add_char(out, '\n');
}

static void add_heading(const struct sheet *sheet, const struct figure_line *columns, struct text *out)
{
	if (sheet->times)
		add_title(sheet, out);
	size_t start = out->len;
	if (!sheet->times)
		add_interval_titles(sheet->options->layout.grouping, out);
	if (columns) {
		AUTO(text_release) struct text indent = { 0 };
		add_start(sheet, &columns->origin, &indent);
		add_cgroup(columns->origin.cgroup, &indent);
		pad(out, start, indent.len);
		add_figure_columns(columns, true, out);
	} else if (!sheet->times) {
		text_format(out, "%*s %*s events\n", VALUE_WIDTH, "counts", (int)unit_width(sheet), "unit");
	}
}

static void add_spread(double percent, struct text *out)
{
	if (percent > 0)
		text_format(out, "  ( +-%6.2f%% )", percent);
}

static void add_line(const struct sheet *sheet, const struct line *line, struct text *out)
{
	add_start(sheet, &line->origin, out);
	if (line->excuse)
		text_format(out, "%*s ", VALUE_WIDTH, line->excuse);
	else if (sheet->options->layout.groups_digits)
		text_format(out, "%'*.*f ", VALUE_WIDTH, line->decimals, line->value);
	else
		text_format(out, "%*.*f ", VALUE_WIDTH, line->decimals, line->value);
	add_padded(out, line->unit, unit_width(sheet) + 1);
	add_padded(out, line->event, EVENT_WIDTH);
	add_cgroup(line->origin.cgroup, out);
	size_t start = out->len;
	if (line->figure.figure) {
		text_format(out, " # %8.*f ", figure_decimals(&line->figure), fabs(line->figure.value));
		figure_add_label(&line->figure, out);
	}
	pad(out, start, FIGURE_WIDTH);
	add_spread(line->spread, out);
	if (line->percent_running < 100)
		text_format(out, "  (%.2f%%)", line->percent_running);
	text_add_char(out, '\n');
}

static void add_figures(const struct sheet *sheet, const struct figure_line *line, struct text *out)
{
	add_start(sheet, &line->origin, out);
	add_cgroup(line->origin.cgroup, out);
	add_figure_columns(line, false, out);
}

static void add_runs(const struct run_times *times, struct text *out)
{
	double mean = times->elapsed.mean;
	int indent = 8 - (mean < 10 ? 1 : 1 + (int)log10(mean));
	text_format(out, "%*s# Table of individual measurements:\n", indent, "");
	vec_each(run, &times->each) {
		text_format(out, " %17.9f (%+.9f) ", *run, *run - mean);
		/* A mark for each 5% that it is off. */
		text_add_repeated(out, '#', 1 + (size_t)fmin(20 * fabs(*run - mean) / *run, LONGEST_BAR));
		text_add_char(out, '\n');
	}
	text_format(out, "\n%*s# Final result:\n", indent, "");
}

static double as_seconds(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static void add_ending(const struct sheet *sheet, struct text *out)
{
	const struct run_times *times = sheet->times;
	if (sheet->agenda->specs.len)
		text_add_char(out, '\n');
	if (sheet->options->layout.lists_runs)
		add_runs(times, out);
	text_format(out, " %17.9f ", times->elapsed.mean);
	if (sheet->options->runs > 1)
		text_format(out, "+- %.9f ", spread_error(&times->elapsed));
	text_add_string(out, "seconds time elapsed");
	add_spread(spread_percent(&times->elapsed), out);
	if (times->has_usage && sheet->options->runs <= 1)
		text_format(out, "\n\n %17.9f seconds user\n %17.9f seconds sys\n",
			    as_seconds(times->usage.ru_utime), as_seconds(times->usage.ru_stime));
	text_add_string(out, "\n\n");
}

const struct format counts_as_text = { add_heading, add_line, add_figures, add_ending };
