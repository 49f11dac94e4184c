/* Chooses the lines, their order and their values. */
#include <math.h>

#include "stat/format.h"

struct printing {
	const struct sheet *sheet;
	const struct stat_layout *layout;
	const struct format *format;
	const struct event_row *rows;
	size_t places;
	struct text *out;
};

const char *grouping_name(enum grouping grouping)
{
	static const char *const names[] = {
		[BY_NOTHING] = "",  [BY_THREAD] = "thread", [BY_CPU] = "cpu",
		[BY_CORE] = "core", [BY_CACHE] = "cache",   [BY_CLUSTER] = "cluster",
		[BY_DIE] = "die",   [BY_SOCKET] = "socket", [BY_NODE] = "node",
	};
	return names[grouping];
}

void figure_add_label(const struct figure_value *figure, struct text *out)
{
	if (figure->figure->unit)
		text_format(out, "%s  ", figure->figure->unit);
	text_add_string(out, figure->figure->name);
	if (figure->pmu) {
		text_add_string(out, " [");
		text_add_printable(out, figure->pmu);
		text_add_char(out, ']');
	}
}

/* NAN if nothing was counted. */
static double value_at(const struct printing *printing, size_t row, size_t place)
{
	const struct cell *cell = ledger_cell(printing->sheet->ledger, row, place);
	bool is_known = cell->running.mean > 0 && (cell->value.mean > 0 || !printing->rows[row].is_blind);
	return is_known ? cell->value.mean : NAN;
}

static struct figure_value figure_at(const struct printing *printing, size_t index, size_t place)
{
	const struct event_row *row = &printing->rows[index];
	const struct figure *figure = row->purpose.figure;
	if (!figure)
		return (struct figure_value){ 0 };
	double divisor = figure->divisor == FIGURE_DURATION ? printing->sheet->ledger->duration.mean
			 : row->divisor == NO_ROW	    ? NAN
							    : value_at(printing, row->divisor, place);
	bool needs_pmu = printing->layout->only_figures && row->spec->origin && row->name == row->spec->name;
	return (struct figure_value){ figure, needs_pmu ? row->spec->pmu : NULL,
				      divisor > 0
					      ? figure->factor * value_at(printing, index, place) / divisor
					      : NAN };
}

static struct origin origin_of(const struct printing *printing, size_t row, size_t place)
{
	const struct ledger *ledger = printing->sheet->ledger;
	const struct event_spec *spec = printing->rows[row].spec;
	return (struct origin){ &ledger->places->all.items[place],
				printing->layout->grouping == BY_CPU && spec->terms.per_core,
				ledger_cell(ledger, row, place)->meters,
				spec->cgroup			       ? spec->cgroup
				: printing->sheet->agenda->has_cgroups ? ""
								       : NULL };
}

static bool is_dispensed_with(const struct printing *printing, const struct event_row *row)
{
	return !row->is_supported && row->purpose.is_dispensable && !printing->layout->shows_missing;
}

static bool is_shown(const struct printing *printing, size_t index, size_t place)
{
	const struct event_row *row = &printing->rows[index];
	const struct cell *cell = ledger_cell(printing->sheet->ledger, index, place);
	enum grouping grouping = printing->layout->grouping;
	bool has_every_thread = grouping == BY_THREAD && printing->sheet->agenda->kind == TARGET_CPUS;
	if (!row->is_supported)
		return !is_dispensed_with(printing, row) && !has_every_thread;
	if (cell->value.mean > 0)
		return true;
	/* A mark is no zero. */
	bool hides = printing->layout->hides_zeros && !row->is_blind && cell->running.mean > 0;
	return !hides && !has_every_thread && (cell->meters || grouping == BY_NOTHING);
}

static void add_line(const struct printing *printing, size_t index, size_t place)
{
	if (!is_shown(printing, index, place))
		return;
	const struct event_row *row = &printing->rows[index];
	const struct cell *cell = ledger_cell(printing->sheet->ledger, index, place);
	double value = value_at(printing, index, place), scale = row->spec->scale > 0 ? row->spec->scale : 1;
	struct line line = {
		.origin = origin_of(printing, index, place),
		.event = row->name,
		.unit = row->spec->unit ? row->spec->unit : "",
		.excuse = !row->is_supported ? "<not supported>"
			  : isnan(value)     ? "<not counted>"
					     : NULL,
		.value = value * scale,
		.decimals = floor(scale) < scale ? 2 : 0,
		.has_spread = printing->sheet->options->runs > 1,
		.spread = spread_percent(&cell->value),
		.running = (uint64_t)cell->running.mean,
		.percent_running = cell->running.mean < cell->enabled.mean
					   ? 100 * cell->running.mean / cell->enabled.mean
					   : 100,
		.figure = figure_at(printing, index, place),
	};
	printing->format->add_line(printing->sheet, &line, printing->out);
}

static void add_lines(const struct printing *printing, size_t first, size_t end)
{
	size_t rows = end - first, places = printing->places;
	bool goes_by_place = printing->layout->grouping >= BY_CORE;
	for (size_t i = 0; i < rows * places; i++)
		add_line(printing, first + (goes_by_place ? i % rows : i / places),
			 goes_by_place ? i / rows : i % places);
}

static void add_figure_line(const struct printing *printing, size_t first, size_t end, size_t place)
{
	const struct sheet *sheet = printing->sheet;
	struct figure_line line = { origin_of(printing, first, place) };
	for (size_t row = first; row < end; row++)
		if (printing->rows[row].purpose.figure && !is_dispensed_with(printing, &printing->rows[row]))
			printing->out->failed |= !vec_push(&line.values, figure_at(printing, row, place));
	if (sheet->has_heading && printing->format->add_heading && !first && !place)
		printing->format->add_heading(sheet, &line, printing->out);
	printing->format->add_figures(sheet, &line, printing->out);
	vec_release(&line.values);
}

/* --for-each-cgroup repeats the rows for each cgroup, and those are printed apart. */
static size_t end_of_block(const struct printing *printing, size_t first)
{
	size_t count = printing->sheet->ledger->rows->all.len, end = first + 1;
	if (!printing->sheet->options->each_cgroup)
		return count;
	while (end < count && !strcmp(printing->rows[end].spec->cgroup, printing->rows[first].spec->cgroup))
		end++;
	return end;
}

void sheet_add(const struct sheet *sheet, struct text *out)
{
	const struct stat_layout *layout = &sheet->options->layout;
	const struct event_rows *rows = sheet->ledger->rows;
	const struct format *format = layout->is_json	  ? &counts_as_json
				      : layout->separator ? &counts_as_csv
							  : &counts_as_text;
	struct printing printing = { sheet, layout, format, rows->all.items, sheet->ledger->places->all.len,
				     out };
	locale_t previous = uselocale(format == &counts_as_text ? layout->locale : (locale_t)0);
	if (layout->clears_screen && !sheet->times)
		text_add_string(out, "\033[H\033[2J");
	if (sheet->has_heading && format->add_heading && (!layout->only_figures || !rows->all.len))
		format->add_heading(sheet, NULL, out);
	for (size_t first = 0, end; first < rows->all.len; first = end) {
		end = end_of_block(&printing, first);
		if (!layout->only_figures)
			add_lines(&printing, first, end);
		for (size_t place = 0; layout->only_figures && place < printing.places; place++)
			add_figure_line(&printing, first, end, place);
	}
	if (sheet->times && format->add_ending)
		format->add_ending(sheet, out);
	uselocale(previous);
}
