#include <inttypes.h>

#include "report/chain_team.h"
#include "report/report_sums.h"
#include "report/report_table.h"
#include "session/hybrid.h"

struct report {
	struct report_sums *sums;
	struct sink *sink;
	struct chain_team team;
	size_t next[COLUMNS]; /* by level: the first of the sorted rows that belongs to no table yet */
};

/* The rows of one table at one level. */
struct span {
	struct row **rows;
	size_t count;
};

/* No branch weighs more than its row, so most rows need no look at their stacks. */
static bool find_passages(struct report *report, struct rows *rows)
{
	const struct chain_options *chains = &report->sums->plan.chains;
	bool any = false;
	for (struct row *row = rows->by_id.items + 1; row < rows->by_id.items + rows->by_id.len; row++) {
		uint64_t total = rows_whole(rows, row->key->origin.event);
		row->wants_passages = report_sums_show(report->sums, rows, row) &&
				      (chains->style == CHAIN_FRACTAL ||
				       row_period(rows, row) >= chain_threshold(chains, total));
		any |= row->wants_passages;
	}
	return !any || rows_find_passages(rows);
}

static bool start_printer(struct report *report)
{
	const struct report_plan *plan = &report->sums->plan;
	struct rows *lowest = &vec_last(&report->sums->levels)->rows;
	report->team.printer = (struct chain_printer){ &plan->chains,
						       report->sink,
						       { lowest, plan->chains.by_line, plan->callers_first },
						       .separator = plan->options->separator };
	/* A row that starts with its symbol need not repeat it. */
	const char *sort = plan->options->fields ? NULL : plan->options->sort;
	report->team.printer.skips_first =
		sort && starts_with(sort, "sym") && plan->keys.items[0] == COLUMN_SYMBOL;
	if (plan->chains.style != CHAIN_NONE && !find_passages(report, lowest))
		return false;
	/* The cells of traits name frames as they are printed. */
	if (!plan->options->hierarchy && !report->sums->tally.traits)
		chain_team_start(&report->team);
	return true;
}

static struct span take_span(const struct rows *rows, size_t *next, const struct event *leader)
{
	struct span span = { rows->sorted.items + *next };
	for (; *next < rows->sorted.len && span.rows[span.count]->key->origin.event == leader; ++*next)
		span.count++;
	return span;
}

/* The order of the table is not that of memory, so later rows and their keys are fetched meanwhile. */
static const struct row *span_row(struct span span, size_t index)
{
	if (index + PREFETCH_DISTANCE < span.count) {
		__builtin_prefetch(&span.rows[index + PREFETCH_DISTANCE]->key);
		__builtin_prefetch(&span.rows[index + PREFETCH_DISTANCE]->passages.len);
		const struct row_key *key = span.rows[index + PREFETCH_DISTANCE / 2]->key;
		__builtin_prefetch(&key->origin.comm);
		__builtin_prefetch(&key->dso);
		__builtin_prefetch(&key->place.module);
	}
	return span.rows[index];
}

static void add_chains(struct report *report, const struct row *row)
{
	if (row->passages.len)
		chain_team_print(&report->team, row);
}

/* NOLINTNEXTLINE(misc-no-recursion): once for each level */
static void add_node(struct report *report, struct report_table *table, const struct row *row, size_t index,
		     size_t depth)
{
	const struct report_level *level = &report->sums->levels.items[index], *lower = level + 1;
	bool has_line = report_table_has_level(table, index), has_children = false;
	if (has_line)
		report_table_add_node(table, &level->rows, row, index, depth);
	if (level == vec_last(&report->sums->levels)) {
		add_chains(report, row);
		return;
	}
	for (uint32_t id = level->first_child.items[row_id(&level->rows, row)];
	     id && sink_relieve(report->sink); id = lower->next_sibling.items[id]) {
		if (!report_sums_show(report->sums, &lower->rows, &lower->rows.by_id.items[id]))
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
	struct report_table table = { &report->sums->plan, &report->sums->tally, events,
				      &report->sink->text };
	report_table_start(&table);
	struct span top = { 0 };
	vec_each(level, &report->sums->levels) {
		struct span span = take_span(&level->rows, &report->next[level - report->sums->levels.items],
					     report_table_event(&table, 0));
		for (size_t i = 0; i < span.count; i++)
			report_table_measure(&table, &level->rows, span_row(span, i));
		top = level == report->sums->levels.items ? span : top;
	}
	if (!report->sums->plan.options->quiet)
		report_table_add_head(&table);
	const struct rows *rows = &report->sums->levels.items->rows;
	size_t left = report->sums->plan.options->most_rows ?: SIZE_MAX;
	for (size_t i = 0; i < top.count && left && sink_relieve(report->sink); i++) {
		const struct row *row = span_row(top, i);
		if (!report_sums_show(report->sums, rows, row))
			continue;
		left--;
		if (table.level_count) {
			add_node(report, &table, row, 0, 0);
		} else {
			report_table_add_row(&table, rows, row);
			add_chains(report, row);
		}
	}
	text_add_string(&report->sink->text, "\n\n");
}

static void add_preface(const struct report_plan *plan, struct text *out)
{
	const struct session *session = plan->session;
	for (size_t i = 0; i < plan->shown.len; i++) {
		enum column column = plan->shown.items[i];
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

static void add_branch_totals(const struct report_sums *sums, struct text *out)
{
	const struct branch_totals *totals = &sums->traits.branches;
	uint16_t machine = header_machine(sums->plan.session->recordings.items->header);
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

static void tell_of_cores(const struct report_sums *sums)
{
	const struct session *session = sums->plan.session;
	vec_each(event, &session->header->events) {
		const struct event *partner = hybrid_partner(session->header, *event);
		if (partner && tally_total(&sums->tally, *event).count &&
		    tally_total(&sums->tally, partner).count) {
			notify(&session->options->notifier,
			       "%s and %s are one event on two kinds of core; --hybrid-merge shows them as one",
			       (*event)->name, partner->name);
			return;
		}
	}
}

void report_sums_print(struct report_sums *sums, struct sink *sink)
{
	struct report report = { sums, sink };
	sink->text.failed |= !start_printer(&report);
	for (uint32_t i = 0; i < sums->plan.sections.len && !sink->text.failed; i++)
		if (report_sums_have_table(sums, i))
			add_table(&report, sums->plan.sections.items[i]);
	chain_team_release(&report.team);
}

static struct wick_error *print_all(struct report_sums *sums, struct sink *sink)
{
	TRY_ALLOC(report_sums_add_up(sums, NULL));
	if (!sums->plan.options->quiet)
		add_preface(&sums->plan, &sink->text);
	report_sums_print(sums, sink);
	add_branch_totals(sums, &sink->text);
	TRY(sink_finish(sink));
	tell_of_cores(sums);
	return NULL;
}

struct wick_error *report_print(struct session *session, const struct report_options *options,
				struct sink *sink)
{
	AUTO(report_sums_release) struct report_sums sums = { { options, session } };
	TRY(report_sums_collect(&sums));
	return tally_conclude(&sums.tally, print_all(&sums, sink));
}
