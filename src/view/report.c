#include <inttypes.h>

#include "session/hybrid.h"
#include "view/report_chains.h"
#include "view/report_table.h"

/* The rows of one level of a hierarchy, which have the keys of the levels above too. */
struct level {
	struct rows rows;
	size_t next; /* the first of the sorted rows that belongs to no table yet */
	/* By row: the first below it, and the next below the same one, as ids. */
	VEC(uint32_t) first_child, next_sibling;
};

struct report {
	struct report_plan plan;
	struct sink *sink;
	struct traits traits;
	struct tally tally;
	VEC(struct level) levels; /* one, unless it is a hierarchy */
	struct chain_printer printer;
};

/* The rows of one table at one level. */
struct span {
	struct row **rows;
	size_t count;
};

static void report_release(struct report *report)
{
	chain_printer_release(&report->printer);
	vec_each(level, &report->levels) {
		rows_release(&level->rows);
		vec_release(&level->first_child);
		vec_release(&level->next_sibling);
	}
	vec_release(&report->levels);
	tally_release(&report->tally);
	traits_release(&report->traits);
	report_plan_release(&report->plan);
}

static bool is_shown(const struct report *report, const struct rows *rows, const struct row *row)
{
	double limit = report->plan.options->percent_limit;
	return limit == 0 || percent_of(row_period(rows, row),
					tally_total(&report->tally, row->key->origin.event).period) >= limit;
}

/* No branch weighs more than its row, so most rows need no look at their stacks. */
static bool find_passages(struct report *report, struct rows *rows)
{
	const struct chain_options *chains = &report->plan.chains;
	bool any = false;
	for (struct row *row = rows->by_id.items + 1; row < rows->by_id.items + rows->by_id.len; row++) {
		uint64_t total = tally_total(&report->tally, row->key->origin.event).period;
		row->wants_passages = is_shown(report, rows, row) &&
				      (chains->style == CHAIN_FRACTAL ||
				       row_period(rows, row) >= chain_threshold(chains, total));
		any |= row->wants_passages;
	}
	return !any || rows_find_passages(rows);
}

static bool link_to_upper(struct level *upper, struct level *level)
{
	if (!vec_cover(&upper->first_child, upper->rows.by_id.len) ||
	    !vec_cover(&level->next_sibling, level->rows.by_id.len))
		return false;
	for (size_t i = level->rows.sorted.len; i--;) {
		const struct row *row = level->rows.sorted.items[i];
		uint32_t parent = rows_find_above(&upper->rows, row), id = row_id(&level->rows, row);
		level->next_sibling.items[id] = upper->first_child.items[parent];
		upper->first_child.items[parent] = id;
	}
	return true;
}

/* Each level is summed from the paths, and not from the one below: a path counts once towards Children. */
static bool sum_levels(struct report *report)
{
	const struct report_plan *plan = &report->plan;
	size_t count = plan->options->hierarchy ? plan->level_count : 1;
	if (!vec_cover(&report->levels, count - 1))
		return false;
	for (size_t i = 0; i < count; i++) {
		struct level *level = &report->levels.items[i];
		level->rows = (struct rows){ &report->tally, plan, plan->children, plan->callers_first };
		for (size_t k = 0; k < plan->keys.len; k++)
			if (i + 1 == count || plan->levels[plan->keys.items[k]] <= i)
				column_list_add(&level->rows.columns, plan->keys.items[k]);
		if (!rows_sum(&level->rows) || (i && !link_to_upper(level - 1, level)))
			return false;
	}
	struct rows *lowest = &vec_last(&report->levels)->rows;
	report->printer = (struct chain_printer){ &plan->chains,
						  report->sink,
						  { lowest, plan->chains.by_line },
						  .separator = plan->options->separator };
	/* A row that starts with its symbol need not repeat it. */
	const char *sort = plan->options->fields ? NULL : plan->options->sort;
	report->printer.skips_first =
		sort && starts_with(sort, "sym") && plan->keys.items[0] == COLUMN_SYMBOL;
	return plan->chains.style == CHAIN_NONE || find_passages(report, lowest);
}

static struct span take_span(struct level *level, const struct event *leader)
{
	struct span span = { level->rows.sorted.items + level->next };
	for (; level->next < level->rows.sorted.len && span.rows[span.count]->key->origin.event == leader;
	     level->next++)
		span.count++;
	return span;
}

/* The order of the table is not that of memory, so later rows and their keys are fetched meanwhile. */
static const struct row *span_row(struct span span, size_t index)
{
	if (index + PREFETCH_DISTANCE < span.count) {
		__builtin_prefetch(span.rows[index + PREFETCH_DISTANCE]);
		const struct row_key *key = span.rows[index + PREFETCH_DISTANCE / 2]->key;
		__builtin_prefetch(&key->origin);
		__builtin_prefetch(&key->place.module);
	}
	return span.rows[index];
}

static void add_chains(struct report *report, const struct row *row)
{
	if (row->passages.len)
		chain_printer_print(&report->printer, row,
				    tally_total(&report->tally, row->key->origin.event).period);
}

/* NOLINTNEXTLINE(misc-no-recursion): once for each level */
static void add_node(struct report *report, struct report_table *table, const struct row *row, size_t index,
		     size_t depth)
{
	const struct level *level = &report->levels.items[index], *lower = level + 1;
	bool has_line = report_table_has_level(table, index), has_children = false;
	if (has_line)
		report_table_add_node(table, &level->rows, row, index, depth);
	if (level == vec_last(&report->levels)) {
		add_chains(report, row);
		return;
	}
	for (uint32_t id = level->first_child.items[row_id(&level->rows, row)];
	     id && sink_relieve(report->sink); id = lower->next_sibling.items[id]) {
		if (!is_shown(report, &lower->rows, &lower->rows.by_id.items[id]))
			continue;
		add_node(report, table, &lower->rows.by_id.items[id], index + 1, depth + has_line);
		has_children = true;
	}
	if (!has_children)
		report_table_add_gap(table, depth + has_line - 1);
}

static void add_table(struct report *report, struct section_events events)
{
	AUTO(report_table_release)
	struct report_table table = { &report->plan, &report->tally, events, &report->sink->text };
	report_table_start(&table);
	struct span top = { 0 };
	vec_each(level, &report->levels) {
		struct span span = take_span(level, report_table_event(&table, 0));
		for (size_t i = 0; i < span.count; i++)
			report_table_measure(&table, &level->rows, span_row(span, i));
		top = level == report->levels.items ? span : top;
	}
	if (!report->plan.options->quiet)
		report_table_add_head(&table);
	const struct rows *rows = &report->levels.items->rows;
	for (size_t i = 0; i < top.count && sink_relieve(report->sink); i++) {
		const struct row *row = span_row(top, i);
		if (!is_shown(report, rows, row))
			continue;
		if (table.level_count) {
			add_node(report, &table, row, 0, 0);
		} else {
			report_table_add_row(&table, rows, row);
			add_chains(report, row);
		}
	}
	text_add_string(&report->sink->text, "\n\n");
}

static void add_preface(const struct report *report)
{
	const struct session *session = report->plan.session;
	struct text *out = &report->sink->text;
	for (size_t i = 0; i < report->plan.shown.len; i++) {
		enum column column = report->plan.shown.items[i];
		const char *value = column_sole_value(column, &session->options->filter);
		if (value) {
			text_format(out, "# %s: ", column_spec(column)->name);
			text_add_printable(out, value);
			text_add_char(out, '\n');
		}
	}
	text_format(out, "#\n# Total Lost Samples: %" PRIu64 "\n#\n", health_lost(&session->totals.health));
}

static void add_branch_share(struct text *out, const char *name, uint64_t count, uint64_t total)
{
	if (count)
		text_format(out, "%8s: %5.1f%%\n", name, percent_of(count, total));
}

static void add_branch_totals(const struct report *report)
{
	const struct branch_totals *totals = &report->traits.branches;
	struct text *out = &report->sink->text;
	uint16_t machine = header_machine(report->plan.session->recordings.items->header);
	uint64_t total = 0;
	for (size_t type = 0; type < BRANCH_TYPES; type++)
		total += totals->by_type[type] + totals->by_extended_type[type];
	text_add_string(out, total ? "\n#\n# Branch Statistics:\n#\n" : "");
	add_branch_share(out, "COND_FWD", totals->forward, total);
	add_branch_share(out, "COND_BWD", totals->backward, total);
	add_branch_share(out, "CROSS_4K", totals->across_4k, total);
	add_branch_share(out, "CROSS_2M", totals->across_2m, total);
	for (size_t type = 0; type < BRANCH_TYPES; type++) {
		struct branch branch = { .type = (uint8_t)type };
		add_branch_share(out, branch_type_name(&branch, machine), totals->by_type[type], total);
	}
	for (size_t type = 0; type < BRANCH_TYPES; type++) {
		struct branch branch = { .type = BRANCH_EXTENDED, .extended_type = (uint8_t)type };
		add_branch_share(out, branch_type_name(&branch, machine), totals->by_extended_type[type],
				 total);
	}
}

static bool has_samples(const struct report *report, const struct section_events *events)
{
	for (uint32_t i = events->first; i < events->first + events->count; i++)
		if (tally_total(&report->tally, report->plan.session->header->events.items[i]).count)
			return true;
	return false;
}

static void tell_of_cores(const struct report *report)
{
	const struct session *session = report->plan.session;
	vec_each(event, &session->header->events) {
		const struct event *partner = hybrid_partner(session->header, *event);
		if (partner && tally_total(&report->tally, *event).count &&
		    tally_total(&report->tally, partner).count) {
			notify(&session->options->notifier,
			       "%s and %s are one event on two kinds of core; --hybrid-merge shows them as one",
			       (*event)->name, partner->name);
			return;
		}
	}
}

static struct wick_error *print_tables(struct report *report)
{
	TRY_ALLOC(!report->traits.failed && report_plan_settle(&report->plan, &report->traits) &&
		  sum_levels(report));
	if (!report->plan.options->quiet)
		add_preface(report);
	for (uint32_t i = 0; i < report->plan.sections.len; i++) {
		const struct section_events *events = &report->plan.sections.items[i];
		if (events->first == i && has_samples(report, events))
			add_table(report, *events);
	}
	add_branch_totals(report);
	TRY(sink_finish(report->sink));
	tell_of_cores(report);
	return NULL;
}

struct wick_error *report_print(struct session *session, const struct report_options *options,
				struct sink *sink)
{
	AUTO(report_release) struct report report = { { options, session }, sink };
	const struct report_plan *plan = &report.plan;
	TRY(report_plan_make(&report.plan));
	TRY(report_plan_start_traits(plan, &report.traits));

	struct tally_options needs = column_list_needs(&plan->keys);
	bool shows_chains = plan->chains.style != CHAIN_NONE;
	needs.chains = plan->children || shows_chains;
	needs.names |= shows_chains || session->options->filter.symbols.strings.len || options->symbol_filter;
	needs.lines |= shows_chains && plan->chains.by_line;
	needs.traits = report.traits.count || plan->mode != MODE_SAMPLES ? &report.traits : NULL;
	TRY(tally_collect(&report.tally, session, &needs));
	report.tally.damage = error_first(report.tally.damage, traits_finish(&report.traits));
	return tally_conclude(&report.tally, print_tables(&report));
}
