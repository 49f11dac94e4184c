/* What precedes the rows of a table of `report`. */
#include <inttypes.h>

#include "report/report_table.h"

static void add_event_names(const struct report_table *table)
{
	struct text *out = table->out;
	const struct section_events *events = &table->events;
	bool is_braced = events->count > 1 && !events->is_forced;
	bool leads = events->recorded.count > 1 && events->recorded.first == events->first;
	text_add_string(out, leads ? " of events '" : " of event '");
	if (is_braced) {
		text_add_printable(out, *events->recorded.name ? events->recorded.name : "anon group");
		text_add_string(out, " { ");
	}
	for (uint32_t member = 0, shown = 0; member < events->count; member++)
		if (report_table_shows(table, member))
			text_format(out, "%s%s", shown++ ? ", " : "",
				    report_table_event(table, member)->name);
	text_add_string(out, is_braced ? " }'" : "'");
}

/* The tally counts branches, where those are shown, but the heading counts samples. */
static struct weight total_of(const struct report_table *table)
{
	struct weight sum = { 0 };
	for (uint32_t member = 0; member < table->events.count; member++) {
		const struct event *event = report_table_event(table, member);
		struct weight total = tally_total(table->tally, event);
		if (total.count && table->plan->mode == MODE_BRANCHES)
			total.count = table->tally->traits->totals.items[event->index].samples;
		weight_add(&sum, total);
	}
	return sum;
}

uint64_t report_table_period(const struct report_table *table)
{
	return total_of(table).period;
}

void report_table_add_samples(const struct report_table *table)
{
	const char *unit = " KMG", *time = table->plan->session->options->filter.time;
	uint64_t count = total_of(table).count;
	for (; count > 1000 && unit[1]; count /= 1000)
		unit++;
	text_format(table->out, "Samples: %" PRIu64 "%c", count, *unit);
	add_event_names(table);
	if (time)
		text_format(table->out, " (time slices: %s)", time);
}

static void add_totals(const struct report_table *table)
{
	struct text *out = table->out;
	const struct report_plan *plan = table->plan;
	text_add_string(out, "# ");
	report_table_add_samples(table);
	text_format(out, "\n# %s %" PRIu64 "\n",
		    plan->mode == MODE_MEMORY ? "Total weight :" : "Event count (approx.):",
		    report_table_period(table));
	if (plan->mode == MODE_MEMORY && plan->sort.len)
		text_format(out, "# Sort order   : %.*s\n", (int)plan->sort.len, plan->sort.data);
	text_add_string(out, "#\n");
}

static void add_heading(struct text *out, const struct table_column *at)
{
	bool is_right = at->spec->form || at->column >= COLUMNS_OF_FIELDS;
	text_format(out, "%*.*s", (is_right ? 1 : -1) * (int)at->width, (int)at->width, at->heading);
}

static void add_headings(const struct report_table *table)
{
	struct text *out = table->out;
	const struct table_column *end = table->columns + table->count;
	text_add_string(out, "# ");
	for (const struct table_column *at = table->columns; at < end; at++) {
		text_add_string(out, at > table->columns ? report_table_separator(table) : "");
		add_heading(out, at);
	}
	text_add_char(out, '\n');
	if (table->plan->options->separator)
		return;
	text_add_string(out, "# ");
	for (const struct table_column *at = table->columns; at < end; at++) {
		text_add_string(out, at > table->columns ? "  " : "");
		text_add_repeated(out, '.', at->width);
	}
	text_add_string(out, "\n#\n");
}

/* "a / b+c". Returns how wide the keys are, with those of each level further to the right. */
static size_t add_level_names(const struct report_table *table)
{
	struct text *out = table->out;
	size_t start = out->len, widest = 0;
	for (size_t level = 0, depth = 0; level < table->plan->level_count; level++) {
		size_t width = depth * HIERARCHY_INDENT, count = 0;
		for (const struct table_column *at = table->columns; at < table->columns + table->count;
		     at++) {
			if (at->spec->form || table->plan->levels[at->column] != level)
				continue;
			const char *name = at->heading + strspn(at->heading, " ");
			size_t length = strlen(name);
			while (length && name[length - 1] == ' ')
				length--;
			text_add_string(out, count ? "+" : depth ? " / " : "");
			text_add(out, name, length);
			width += at->width + !!count++;
		}
		widest = count ? MAX(widest, width) : widest;
		depth += !!count;
	}
	return MAX(widest, out->len - start);
}

static void add_tree_headings(const struct report_table *table)
{
	struct text *out = table->out;
	const char *separator = table->plan->options->separator;
	const struct table_column *end = table->columns + table->count;
	size_t indent = separator ? 0 : (table->level_count - 1) * HIERARCHY_INDENT, figures = 0;
	text_add_string(out, "# ");
	text_add_repeated(out, ' ', indent);
	for (const struct table_column *at = table->columns; at < end; at++) {
		if (at->spec->form) {
			add_heading(out, at);
			text_add_string(out, report_table_separator(table));
		}
	}
	size_t width = add_level_names(table);
	text_add_string(out, "\n# ");
	text_add_repeated(out, '.', indent);
	for (const struct table_column *at = table->columns; at < end; at++) {
		if (at->spec->form) {
			text_add_string(out, !figures++ ? "" : separator ? separator : "..");
			text_add_repeated(out, '.', at->width);
		}
	}
	text_add_string(out, report_table_separator(table));
	text_add_repeated(out, '.', width);
	text_add_string(out, "\n#\n");
}

void report_table_add_head(struct report_table *table)
{
	add_totals(table);
	if (table->level_count)
		add_tree_headings(table);
	else
		add_headings(table);
}
