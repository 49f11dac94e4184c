/* perf's fields, with a separator of the user's choice. */
#include <inttypes.h>
#include <math.h>

#include "stat/format.h"

/* A name from outside is quoted if it would otherwise pass for several fields. */
static void add_name(const char *name, const char *separator, struct text *out)
{
	AUTO(text_release) struct text printable = { 0 };
	text_add_printable(&printable, name);
	name = text_string(&printable);
	out->failed |= printable.failed;
	if (!strstr(name, separator) && *name != '"') {
		text_add_string(out, name);
		return;
	}
	text_add_char(out, '"');
	for (; *name; name++)
		text_add_repeated(out, *name, *name == '"' ? 2 : 1);
	text_add_char(out, '"');
}

static void add_start(const struct sheet *sheet, const struct origin *origin, struct text *out)
{
	const struct stat_layout *layout = &sheet->options->layout;
	const struct place *place = origin->place;
	const char *separator = layout->separator;
	if (!sheet->times)
		text_format(out, "%" PRIu64 ".%09" PRIu64 "%s", sheet->time / NS_PER_SECOND,
			    sheet->time % NS_PER_SECOND, separator);
	else if (layout->has_summary && !layout->has_unlabelled_summary)
		text_format(out, "summary%s", separator);
	if (origin->is_whole_core) {
		text_format(out, "%s%s", place->name, separator);
	} else if (layout->grouping == BY_CPU) {
		text_format(out, "CPU%d%s", place->number, separator);
	} else if (layout->grouping == BY_THREAD) {
		AUTO(text_release) struct text thread = { 0 };
		text_format(&thread, "%s-%d", place->name, place->number);
		add_name(text_string(&thread), separator, out);
		text_add_string(out, separator);
	} else if (layout->grouping != BY_NOTHING) {
		text_format(out, "%s%s%u%s", place->name, separator, origin->meters, separator);
	}
}

static void add_figure_value(const struct figure_value *figure, const char *separator, struct text *out)
{
	if (figure->figure && !isnan(figure->value))
		text_format(out, "%.*f", figure_decimals(figure), figure->value);
	text_add_string(out, separator);
}

static void add_line(const struct sheet *sheet, const struct line *line, struct text *out)
{
	const char *separator = sheet->options->layout.separator;
	add_start(sheet, &line->origin, out);
	if (line->excuse)
		text_format(out, "%s%s", line->excuse, separator);
	else
		text_format(out, "%.*f%s", line->decimals, line->value, separator);
	add_name(line->unit, separator, out);
	text_add_string(out, separator);
	add_name(line->event, separator, out);
	if (line->origin.cgroup) {
		text_add_string(out, separator);
		add_name(line->origin.cgroup, separator, out);
	}
	if (line->has_spread)
		text_format(out, "%s%.2f%%", separator, line->spread);
	text_format(out, "%s%" PRIu64 "%s%.2f%s", separator, line->running, separator, line->percent_running,
		    separator);
	add_figure_value(&line->figure, separator, out);
	if (line->figure.figure)
		figure_add_label(&line->figure, out);
	text_add_char(out, '\n');
}

static void add_heading(const struct sheet *sheet, const struct figure_line *columns, struct text *out)
{
	const struct stat_layout *layout = &sheet->options->layout;
	if (!columns)
		return;
	if (!sheet->times || (layout->has_summary && !layout->has_unlabelled_summary))
		text_format(out, "time%s", layout->separator);
	if (layout->grouping != BY_NOTHING)
		text_format(out, "%s%s", grouping_name(layout->grouping), layout->separator);
	if (layout->grouping >= BY_CORE)
		text_format(out, "ctrs%s", layout->separator);
	if (columns->origin.cgroup)
		text_format(out, "cgroup%s", layout->separator);
	vec_each(figure, &columns->values) {
		figure_add_label(figure, out);
		text_add_string(out, layout->separator);
	}
	text_add_char(out, '\n');
}

static void add_figures(const struct sheet *sheet, const struct figure_line *line, struct text *out)
{
	const char *separator = sheet->options->layout.separator;
	add_start(sheet, &line->origin, out);
	if (line->origin.cgroup) {
		add_name(line->origin.cgroup, separator, out);
		text_add_string(out, separator);
	}
	vec_each(figure, &line->values)
		add_figure_value(figure, separator, out);
	text_add_char(out, '\n');
}

const struct format counts_as_csv = { add_heading, add_line, add_figures };
