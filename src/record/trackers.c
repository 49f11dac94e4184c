#include "record/trackers.h"

#include "kernel/host.h"
#include "record/probe.h"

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
	/* A trace's event is disabled whenever its buffer is full or copied. */
	if (is_partial(spec, plan) || plan->trace.is_on)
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

static struct wick_error *add_dummy(struct plan *plan, struct role role, const char *cgroup, bool inherits)
{
	struct event_spec dummy = { { .type = PERF_TYPE_SOFTWARE,
				      .config = PERF_COUNT_SW_DUMMY,
				      .flags = ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV | ATTR_EXCLUDE_GUEST },
				    .terms = { TERM_PERIOD | (inherits ? TERM_INHERIT : 0), TERM_PERIOD,
					       .period = 1, .inherit = true } };
	TRY_ALLOC(vec_push(&plan->roles, role) && vec_push(&plan->events, dummy));
	if (cgroup)
		TRY_ALLOC(vec_last(&plan->events)->cgroup = strdup(cgroup));
	return event_spec_rename(vec_last(&plan->events), "dummy:u", "");
}

static bool needs_kernel_changes(const struct plan *plan, const struct record_options *options)
{
	const struct event_spec *spec = &plan->events.items[plan->trace.event];
	bool has_kernel =
		options->only_kernel || (!options->only_user && !(spec->attr.flags & ATTR_EXCLUDE_KERNEL));
	return options->copies_kernel || (plan->trace.is_on && has_kernel && trace_plan_has_times(plan));
}

/* Whoever changes the kernel's code changes it for all, so this one watches every CPU whatever the target. */
static struct wick_error *add_kernel_watcher(struct plan *plan, const struct kernel *kernel)
{
	TRY(add_dummy(plan, (struct role){ .is_implied = true, .follows_trace = true }, NULL, false));
	struct event_spec *spec = vec_last(&plan->events);
	spec->attr.flags |= ATTR_TEXT_POKE | ATTR_KSYMBOL;
	spec->is_uncore = true;
	return host_online_cpus(kernel, &spec->cpus);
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
	struct role tracker = { .tracks = true,
				.is_implied = true,
				.follows_trace = plan->trace.info.switches };
	for (size_t i = 0; i < count; i++) {
		if (is_covered(&plan->events, count, i))
			continue;
		if (!i && can_track(plan->events.items, plan, options) && !first_misses_children)
			plan->roles.items->tracks = true;
		else
			TRY(add_dummy(plan, tracker, plan->events.items[i].cgroup, inherits));
	}
	return needs_kernel_changes(plan, options) ? add_kernel_watcher(plan, options->kernel) : NULL;
}

void trackers_try_kernel_watcher(struct plan *plan, const struct record_options *options)
{
	struct event_spec *last = vec_last(&plan->events);
	if (!(last->attr.flags & ATTR_TEXT_POKE) || probe_kernel_changes(options->kernel, *last->cpus.items))
		return;
	event_spec_release(last);
	plan->events.len--;
	plan->roles.len--;
}

static bool waits_for_exec(const struct plan *plan, const struct role *role,
			   const struct record_options *options)
{
	return plan->kind == TARGET_COMMAND && !role->follows_trace &&
	       (options->schedule.waits || !role->is_implied || plan->trace.is_on);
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
	if (plan->trace.info.switches)
		needs |= ATTR_CONTEXT_SWITCH;
	for (size_t i = 0; i < plan->events.len; i++) {
		const struct role *role = &plan->roles.items[i];
		struct event_spec *spec = &plan->events.items[i];
		uint64_t *flags = &spec->attr.flags;
		*flags |= role->tracks ? needs : 0;
		/* These records are matched with the trace of a CPU. */
		if (plan->trace.info.is_per_cpu && (role->tracks || event_is_intel_pt(spec)))
			spec->attr.sample_type |= PERF_SAMPLE_CPU;
		if (!is_pure_tracker(plan, i))
			continue;
		if (waits_for_exec(plan, role, options))
			*flags |= ATTR_ENABLE_ON_EXEC;
		else if (plan->kind != TARGET_TASKS || role->is_implied)
			*flags &= ~(ATTR_DISABLED | ATTR_ENABLE_ON_EXEC);
	}
}
