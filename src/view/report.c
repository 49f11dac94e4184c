#include "view/report.h"

#include <inttypes.h>

#include "view/report_chains.h"

enum {
	PERCENT_WIDTH = 8,
	NUMBER_WIDTH = 12
};

struct report {
	const struct report_options *options;
	struct sink *sink;
	struct chain_options chains;
	struct tally tally;
	struct rows rows;
	struct chain_printer printer;
	struct column_list shown;
	size_t widths[COLUMNS]; /* of the shown columns, for the event being printed */
};

/* The rows of one event. */
struct section {
	const struct event *event;
	struct weight total;
	struct row **rows;
	size_t count;
};

static void report_release(struct report *report)
{
	chain_printer_release(&report->printer);
	rows_release(&report->rows);
	tally_release(&report->tally);
}

/* A column with one value becomes a comment, unless that would leave none. */
static void choose_columns(struct report *report)
{
	const struct column_list *all = &report->rows.columns;
	struct text *out = &report->sink->text;
	for (size_t i = 0; i < all->len; i++) {
		const char *value = column_sole_value(all->items[i], &report->tally.session->options->filter);
		if (!value) {
			report->shown.items[report->shown.len++] = all->items[i];
		} else if (!report->options->quiet) {
			text_format(out, "# %s: ", column_name(all->items[i]));
			text_add_printable(out, value);
			text_add_char(out, '\n');
		}
	}
	if (!report->shown.len)
		report->shown = *all;
}

/* The order of the table is not that of memory, so later rows and their keys are fetched meanwhile. */
static const struct row *section_row(const struct section *section, size_t index)
{
	if (index + PREFETCH_DISTANCE < section->count) {
		__builtin_prefetch(section->rows[index + PREFETCH_DISTANCE]);
		const struct row_key *key = section->rows[index + PREFETCH_DISTANCE / 2]->key;
		__builtin_prefetch(&key->origin);
		__builtin_prefetch(&key->place.module);
	}
	return section->rows[index];
}

static void measure(struct report *report, const struct section *section)
{
	AUTO(text_release) struct text scratch = { 0 };
	for (size_t i = 0; i < report->shown.len; i++)
		report->widths[i] = strlen(column_heading(report->shown.items[i]));
	for (size_t index = 0; index < section->count; index++) {
		const struct row_key *key = section_row(section, index)->key;
		for (size_t i = 0; i < report->shown.len; i++) {
			size_t needed = column_cell_width(report->shown.items[i], &report->rows.columns,
							  &report->tally, key, &scratch);
			report->widths[i] = MAX(report->widths[i], needed);
		}
	}
}

static void add_heading(struct text *out, bool is_rule, const char *heading, int width)
{
	text_add_string(out, out->len && out->data[out->len - 1] == '#' ? " " : "  ");
	if (is_rule)
		text_add_repeated(out, '.', (size_t)abs(width));
	else
		text_format(out, "%*s", width, heading);
}

static void add_headings(struct report *report, bool is_rule)
{
	struct text *out = &report->sink->text;
	text_add_char(out, '#');
	if (report->rows.children)
		add_heading(out, is_rule, "Children", PERCENT_WIDTH);
	add_heading(out, is_rule, report->rows.children ? "Self" : "Overhead", PERCENT_WIDTH);
	if (report->options->shows_counts)
		add_heading(out, is_rule, "Samples", NUMBER_WIDTH);
	if (report->options->shows_periods)
		add_heading(out, is_rule, "Period", NUMBER_WIDTH);
	for (size_t i = 0; i < report->shown.len; i++)
		add_heading(out, is_rule, column_heading(report->shown.items[i]), -(int)report->widths[i]);
	text_add_char(out, '\n');
}

static void add_section_head(struct report *report, const struct section *section)
{
	struct text *out = &report->sink->text;
	const char *unit = " KMG", *time = report->tally.session->options->filter.time;
	uint64_t samples = section->total.count;
	for (; samples > 1000 && unit[1]; samples /= 1000)
		unit++;
	text_format(out, "# Samples: %" PRIu64 "%c of event '%s'", samples, *unit, section->event->name);
	if (time)
		text_format(out, " (time slices: %s)", time);
	text_format(out, "\n# Event count (approx.): %" PRIu64 "\n#\n", section->total.period);
	add_headings(report, false);
	add_headings(report, true);
	text_add_string(out, "#\n");
}

static void add_row(struct report *report, const struct row *row, uint64_t total)
{
	struct text *out = &report->sink->text;
	if (report->rows.children)
		text_add_percent(out, percent_of(row->children, total), PERCENT_WIDTH + 1);
	text_add_percent(out, percent_of(row->self.period, total), PERCENT_WIDTH + 1);
	if (report->options->shows_counts)
		text_add_decimal(out, row->self.count, NUMBER_WIDTH + 2);
	if (report->options->shows_periods)
		text_add_decimal(out, row->self.period, NUMBER_WIDTH + 2);
	for (size_t i = 0; i < report->shown.len; i++) {
		enum column column = report->shown.items[i];
		text_add_string(out, "  ");
		size_t end = out->len + report->widths[i];
		column_add_cell(column, &report->tally, row->key, out);
		if (out->len < end && (column != COLUMN_SYMBOL || i + 1 < report->shown.len))
			text_add_repeated(out, ' ', end - out->len);
	}
	text_add_char(out, '\n');
}

static bool is_shown(const struct report *report, const struct row *row, uint64_t total)
{
	return percent_of(row_period(&report->rows, row), total) >= report->options->percent_limit;
}

static void add_section(struct report *report, const struct section *section)
{
	measure(report, section);
	if (!report->options->quiet)
		add_section_head(report, section);
	for (size_t i = 0; i < section->count && sink_relieve(report->sink); i++) {
		const struct row *row = section_row(section, i);
		if (!is_shown(report, row, section->total.period))
			break;
		add_row(report, row, section->total.period);
		if (row->passages.len)
			chain_printer_print(&report->printer, row, section->total.period);
	}
	text_add_string(&report->sink->text, "\n\n");
}

/* No branch weighs more than its row, so most rows need no look at their stacks. */
static bool find_passages(struct report *report)
{
	bool any = false;
	for (size_t id = 1; id < report->rows.by_id.len; id++) {
		struct row *row = &report->rows.by_id.items[id];
		uint64_t total = tally_total(&report->tally, row->key->origin.event).period;
		row->wants_passages =
			is_shown(report, row, total) &&
			(report->chains.style == CHAIN_FRACTAL ||
			 row_period(&report->rows, row) >= chain_threshold(&report->chains, total));
		any |= row->wants_passages;
	}
	return !any || rows_find_passages(&report->rows);
}

static struct wick_error *print_table(struct report *report)
{
	const struct session *session = report->tally.session;
	TRY_ALLOC(rows_sum(&report->rows) && (report->chains.style == CHAIN_NONE || find_passages(report)));
	choose_columns(report);
	if (!report->options->quiet)
		text_format(&report->sink->text, "#\n# Total Lost Samples: %" PRIu64 "\n#\n",
			    health_lost(&session->totals.health));
	struct row **next = report->rows.sorted.items, **end = next + report->rows.sorted.len;
	vec_each(event, &session->header->events) {
		struct section section = { *event, tally_total(&report->tally, *event), next };
		for (; next < end && (*next)->key->origin.event == *event; next++)
			section.count++;
		if (section.total.count)
			add_section(report, &section);
	}
	return sink_finish(report->sink);
}

struct wick_error *report_print(struct session *session, const struct report_options *options,
				struct sink *sink)
{
	AUTO(report_release) struct report report = { options, sink, options->chains };
	bool has_chains = header_sample_types(session->header) & SAMPLE_ANY_CHAIN;
	if (!has_chains && options->chains.is_given && options->chains.style != CHAIN_NONE)
		return error_new("%s has no call chains; record with -g or --call-graph", session->name);
	if (!has_chains)
		report.chains.style = CHAIN_NONE;
	bool children = options->children && has_chains;
	report.rows =
		(struct rows){ &report.tally, column_list_or_default(&options->columns), children,
			       options->chains.order ? options->chains.order == ORDER_CALLER : children };
	report.printer =
		(struct chain_printer){ &report.chains, sink, { &report.rows, report.chains.by_line } };

	struct tally_options needs = column_list_needs(&report.rows.columns);
	bool shows_chains = report.chains.style != CHAIN_NONE;
	needs.chains = children || shows_chains;
	needs.names |= shows_chains || session->options->filter.symbols.strings.len;
	needs.lines |= shows_chains && report.chains.by_line;
	TRY(tally_collect(&report.tally, session, &needs));
	return tally_conclude(&report.tally, print_table(&report));
}
