#include "stat/rows.h"

static bool are_equal(const char *a, const char *b)
{
	return a && b ? !strcmp(a, b) : a == b;
}

static bool is_for_one_kind_of_core(const struct event_spec *spec)
{
	return spec->origin_name;
}

static bool merges(const struct event_spec *spec, const struct stat_layout *layout)
{
	return spec->origin && layout->grouping != BY_CPU &&
	       (layout->merges_core_kinds || !is_for_one_kind_of_core(spec));
}

static struct event_row *find_sibling(const struct event_rows *rows, const struct event_spec *spec)
{
	vec_each(row, &rows->all)
		if (row->spec->origin == spec->origin && are_equal(row->spec->cgroup, spec->cgroup))
			return row;
	return NULL;
}

static const char *choose_name(struct event_rows *rows, const struct event_spec *spec,
			       const struct stat_layout *layout)
{
	if (merges(spec, layout) && spec->origin_name)
		return spec->origin_name;
	if (layout->grouping != BY_CPU || !(spec->is_uncore || spec->origin))
		return spec->name;
	AUTO(text_release) struct text name = { 0 };
	event_spec_add_qualified_name(spec, &name);
	return name.failed ? NULL : arena_copy(&rows->names, name.data, name.len);
}

static uint32_t find_divisor(const struct event_rows *rows, const struct event_row *row)
{
	const char *wanted = row->purpose.figure ? row->purpose.figure->divisor : NULL;
	vec_each(other, &rows->all)
		if (wanted && are_equal(other->purpose.event, wanted) &&
		    are_equal(other->spec->cgroup, row->spec->cgroup) &&
		    (!other->spec->origin || are_equal(other->spec->pmu, row->spec->pmu)))
			return (uint32_t)(other - rows->all.items);
	return NO_ROW;
}

struct wick_error *event_rows_form(struct event_rows *rows, const struct meters *meters,
				   const struct stat_layout *layout)
{
	const struct agenda *agenda = meters->agenda;
	for (size_t i = 0; i < agenda->specs.len; i++) {
		const struct event_spec *spec = &agenda->specs.items[i];
		struct event_row *row = merges(spec, layout) ? find_sibling(rows, spec) : NULL;
		if (row) {
			row->shares_time = is_for_one_kind_of_core(spec) && agenda->target.threads.len;
		} else {
			TRY_ALLOC(
				vec_push(&rows->all, (struct event_row){ choose_name(rows, spec, layout),
									 spec, agenda->purposes.items[i] }));
			row = vec_last(&rows->all);
			TRY_ALLOC(row->name);
			row->is_blind = count_is_blind(spec);
		}
		row->is_supported |= !spec->is_missing;
		TRY_ALLOC(vec_push(&rows->by_spec, (uint32_t)(row - rows->all.items)));
	}
	vec_each(meter, &meters->all)
		rows->all.items[rows->by_spec.items[meter->spec]].is_supported = true;
	vec_each(row, &rows->all)
		row->divisor = find_divisor(rows, row);
	return NULL;
}

void event_rows_release(struct event_rows *rows)
{
	vec_release(&rows->all);
	vec_release(&rows->by_spec);
	arena_release(&rows->names);
}
