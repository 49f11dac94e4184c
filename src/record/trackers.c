#include "record/trackers.h"

/* Whether the event is in fewer places than some other may be. */
static bool is_partial(const struct event_spec *spec, const struct plan *plan)
{
	bool lacks_cpu = false;
	vec_each(cpu, &plan->target.cpus)
		lacks_cpu |= spec->cpus.len && !number_list_has(&spec->cpus, *cpu);
	return lacks_cpu || spec->is_uncore || spec->is_optional ||
	       (spec->terms.given & TERM_INHERIT && !spec->terms.inherit && plan->events.len > 1);
}

static bool can_track(const struct event_spec *spec, const struct plan *plan,
		      const struct record_options *options)
{
	if (is_partial(spec, plan))
		return false;
	if (attr_is_dummy(&spec->attr) && !spec->members)
		return true;
	bool pauses = options->schedule.waits || options->schedule.turns.len || options->is_steered;
	return plan->kind != TARGET_CPUS && !options->target.cpus.len && !pauses &&
	       !event_overwrites(spec, options);
}

static bool covers(const char *outer, const char *inner)
{
	size_t length = outer ? strlen(outer) : 0;
	return !outer || (inner && starts_with(inner, outer) && (!inner[length] || inner[length] == '/'));
}

/* Of those in equal cgroups, the first stands for all. */
static bool is_covered(const struct event_specs *specs, size_t count, size_t index)
{
	const char *own = specs->items[index].cgroup;
	for (size_t i = 0; i < count; i++) {
		const char *other = specs->items[i].cgroup;
		if (covers(other, own) && (i < index || !covers(own, other)))
			return true;
	}
	return false;
}

static struct wick_error *add_tracker(struct plan *plan, const char *cgroup, bool inherits)
{
	struct event_spec dummy = { { .type = PERF_TYPE_SOFTWARE,
				      .config = PERF_COUNT_SW_DUMMY,
				      .flags = ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV | ATTR_EXCLUDE_GUEST },
				    .terms = { TERM_PERIOD | (inherits ? TERM_INHERIT : 0), TERM_PERIOD,
					       .period = 1, .inherit = true } };
	TRY_ALLOC(vec_push(&plan->roles, (struct role){ .tracks = true, .is_implied = true }) &&
		  vec_push(&plan->events, dummy));
	if (cgroup)
		TRY_ALLOC(vec_last(&plan->events)->cgroup = strdup(cgroup));
	return event_spec_rename(vec_last(&plan->events), "dummy:u", "");
}

struct wick_error *trackers_appoint(struct plan *plan, const struct record_options *options)
{
	size_t count = plan->events.len;
	TRY_ALLOC(vec_cover(&plan->roles, count - 1));
	bool inherits = false;
	vec_each(spec, &plan->events)
		inherits |= spec->terms.given & TERM_INHERIT && spec->terms.inherit;
	const struct event_spec *first = plan->events.items;
	bool first_misses_children =
		inherits && !first->terms.inherit && (options->target.no_inherit || options->target.tids.len);
	for (size_t i = 0; i < count; i++) {
		if (is_covered(&plan->events, count, i))
			continue;
		if (!i && can_track(plan->events.items, plan, options) && !first_misses_children)
			plan->roles.items->tracks = true;
		else
			TRY(add_tracker(plan, plan->events.items[i].cgroup, inherits));
	}
	return NULL;
}

void trackers_complete(struct plan *plan, const struct record_options *options)
{
	/* On an event that tracks nothing else, some kernels write no deferred records. */
	uint64_t needs = plan->defers ? ATTR_DEFER_OUTPUT : 0;
	/* perf finds a binary's unwind tables through the mappings of its data. */
	vec_each(role, &plan->roles)
		if (role->call_graph.method == CALL_GRAPH_DWARF &&
		    options->sideband.data_mappings != CHOICE_NO)
			needs |= ATTR_MMAP_DATA;
	for (size_t i = 0; i < plan->events.len; i++) {
		uint64_t *flags = &plan->events.items[i].attr.flags;
		*flags |= plan->roles.items[i].tracks ? needs : 0;
		if (!is_pure_tracker(plan, i))
			continue;
		if (plan->kind == TARGET_COMMAND &&
		    (options->schedule.waits || !plan->roles.items[i].is_implied))
			*flags |= ATTR_ENABLE_ON_EXEC;
		else if (plan->kind != TARGET_TASKS || plan->roles.items[i].is_implied)
			*flags &= ~(ATTR_DISABLED | ATTR_ENABLE_ON_EXEC);
	}
}
