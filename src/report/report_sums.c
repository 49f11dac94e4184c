#include "report/report_sums.h"

static void release_levels(struct report_sums *sums)
{
	vec_each(level, &sums->levels) {
		rows_release(&level->rows);
		vec_release(&level->first_child);
		vec_release(&level->next_sibling);
	}
	vec_release(&sums->levels);
}

void report_sums_release(struct report_sums *sums)
{
	release_levels(sums);
	tally_release(&sums->tally);
	traits_release(&sums->traits);
	report_plan_release(&sums->plan);
}

struct wick_error *report_sums_prepare(struct report_sums *sums, struct tally_options *needs)
{
	const struct report_plan *plan = &sums->plan;
	TRY(report_plan_make(&sums->plan));
	TRY(column_list_check(&plan->keys, plan->session));
	TRY(report_plan_start_traits(plan, &sums->traits));

	*needs = column_list_needs(&plan->keys);
	bool shows_chains = plan->chains.style != CHAIN_NONE;
	needs->chains = plan->children || shows_chains;
	needs->names |= shows_chains || plan->session->options->filter.symbols.strings.len ||
			plan->options->symbol_filter;
	needs->lines |= shows_chains && plan->chains.by_line;
	needs->traits = sums->traits.count || plan->mode != MODE_SAMPLES ? &sums->traits : NULL;
	if (sums->is_browsed) {
		needs->by_comm = needs->by_pid = needs->by_tid = needs->names = needs->keeps_stacks = true;
		needs->needs.lines = sums->traits.needs.lines = true; /* for annotations */
	}
	return NULL;
}

struct wick_error *report_sums_collect(struct report_sums *sums)
{
	struct tally_options needs;
	TRY(report_sums_prepare(sums, &needs));
	TRY(tally_collect(&sums->tally, sums->plan.session, &needs));
	sums->tally.damage = error_first(sums->tally.damage, traits_finish(&sums->traits));
	return NULL;
}

static bool link_to_upper(struct report_level *upper, struct report_level *level)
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
bool report_sums_add_up(struct report_sums *sums, const struct row_zoom *zoom)
{
	const struct report_plan *plan = &sums->plan;
	size_t count = plan->options->hierarchy ? plan->level_count : 1;
	release_levels(sums);
	if (sums->traits.failed || !report_plan_settle(&sums->plan, &sums->traits) ||
	    !vec_cover(&sums->levels, count - 1))
		return false;
	for (size_t i = 0; i < count; i++) {
		struct report_level *level = &sums->levels.items[i];
		level->rows = (struct rows){ &sums->tally, plan, plan->children, plan->callers_first, zoom };
		for (size_t k = 0; k < plan->keys.len; k++)
			if (i + 1 == count || plan->levels[plan->keys.items[k]] <= i)
				column_list_add(&level->rows.columns, plan->keys.items[k]);
		if (!rows_sum(&level->rows) || (i && !link_to_upper(level - 1, level)))
			return false;
	}
	return true;
}

bool report_sums_have_table(const struct report_sums *sums, uint32_t event)
{
	const struct section_events *events = &sums->plan.sections.items[event];
	for (uint32_t i = event; events->first == event && i < event + events->count; i++)
		if (tally_total(&sums->tally, sums->plan.session->header->events.items[i]).count)
			return true;
	return false;
}

bool report_sums_show(const struct report_sums *sums, const struct rows *rows, const struct row *row)
{
	double limit = sums->plan.options->percent_limit;
	return limit == 0 ||
	       percent_of(row_period(rows, row), rows_whole(rows, row->key->origin.event)) >= limit;
}
