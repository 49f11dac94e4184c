/* A JSON object on each line, with perf's keys. */
#include <inttypes.h>
#include <math.h>

#include "base/escape.h"
#include "stat/format.h"

static void add_key(const char *key, struct text *out)
{
	if (out->len && out->data[out->len - 1] != '{')
		text_add_string(out, ", ");
	text_add_json(out, key);
	text_add_string(out, " : ");
}

static void add_string(const char *key, const char *value, struct text *out)
{
	add_key(key, out);
	text_add_json(out, value);
}

/* The value must need no escapes. */
static PRINTF_LIKE(3, 4) void add_plain(const char *key, struct text *out, const char *format, ...)
{
	add_key(key, out);
	va_list args;
	va_start(args, format);
	text_vformat(out, format, args);
	va_end(args);
}

static void add_start(const struct sheet *sheet, const struct origin *origin, struct text *out)
{
	enum grouping grouping = sheet->options->layout.grouping;
	const struct place *place = origin->place;
	text_add_char(out, '{');
	if (!sheet->times)
		add_plain("interval", out, "%" PRIu64 ".%09" PRIu64, sheet->time / NS_PER_SECOND,
			  sheet->time % NS_PER_SECOND);
	if (origin->is_whole_core) {
		add_string("core", place->name, out);
	} else if (grouping == BY_CPU) {
		add_plain("cpu", out, "\"%d\"", place->number);
	} else if (grouping == BY_THREAD) {
		AUTO(text_release) struct text thread = { 0 };
		text_format(&thread, "%s-%d", place->name, place->number);
		add_string("thread", text_string(&thread), out);
	} else if (grouping != BY_NOTHING) {
		add_string(grouping_name(grouping), place->name, out);
		add_plain("counters", out, "%u", origin->meters);
	}
}

static void add_figure(const struct figure_value *value, struct text *out)
{
	const struct figure *figure = value->figure;
	AUTO(text_release) struct text label = { 0 };
	figure_add_label(value, &label);
	add_plain("metric-value", out, "\"%f\"", fabs(value->value));
	add_string("metric-unit", text_string(&label), out);
	bool is_bad = figure->more_is_better ? value->value < figure->limit : value->value > figure->limit;
	if (figure->limit > 0 && !isnan(value->value))
		add_string("metric-threshold", is_bad ? "bad" : "good", out);
}

static void add_line(const struct sheet *sheet, const struct line *line, struct text *out)
{
	add_start(sheet, &line->origin, out);
	if (line->excuse)
		add_plain("counter-value", out, "\"%s\"", line->excuse);
	else
		add_plain("counter-value", out, "\"%f\"", line->value);
	add_string("unit", line->unit, out);
	add_string("event", line->event, out);
	if (line->origin.cgroup)
		add_string("cgroup", line->origin.cgroup, out);
	if (line->has_spread)
		add_plain("variance", out, "%.2f", line->spread);
	add_plain("event-runtime", out, "%" PRIu64, line->running);
	add_plain("pcnt-running", out, "%.2f", line->percent_running);
	if (line->figure.figure)
		add_figure(&line->figure, out);
	text_add_string(out, "}\n");
}

static void add_figures(const struct sheet *sheet, const struct figure_line *line, struct text *out)
{
	add_start(sheet, &line->origin, out);
	if (line->origin.cgroup)
		add_string("cgroup", line->origin.cgroup, out);
	vec_each(figure, &line->values) {
		AUTO(text_release) struct text label = { 0 };
		figure_add_label(figure, &label);
		if (isnan(figure->value))
			add_string(text_string(&label), "none", out);
		else
			add_plain(text_string(&label), out, "\"%.*f\"", figure_decimals(figure),
				  figure->value);
	}
	if (!line->values.len)
		add_string("metric-value", "none", out);
	text_add_string(out, "}\n");
}

const struct format counts_as_json = { .add_line = add_line, .add_figures = add_figures };
