#include "event/aux_output.h"

#include "kernel/pmu.h"

#define EXAMPLE "'{intel_pt/branch=0/u,cycles/aux-output/upp}'"

enum pebs_output {
	PEBS_TO_TRACE = 1,
	PEBS_TO_DS = 2,
};

/* The kernel gives a core's PMU the name cpu, or cpu_ and the kind of core. Generic events may have none. */
static bool is_for_cores(const struct event_spec *spec)
{
	return !spec->pmu || !strcmp(spec->pmu, "cpu") || starts_with(spec->pmu, "cpu_");
}

static unsigned pebs_output_of(const struct event_spec *spec)
{
	if (event_outputs_to_trace(spec))
		return PEBS_TO_TRACE;
	return attr_precision(&spec->attr) && is_for_cores(spec) ? PEBS_TO_DS : 0;
}

static const struct event_spec *find_in_group(const struct event_spec *leader, enum pebs_output output)
{
	for (const struct event_spec *spec = leader; spec <= leader + leader->members; spec++)
		if (pebs_output_of(spec) == output)
			return spec;
	return NULL;
}

static bool share_a_cpu(const struct event_spec *a, const struct event_spec *b)
{
	vec_each(cpu, &a->cpus)
		if (number_list_has(&b->cpus, *cpu))
			return true;
	return !a->cpus.len || !b->cpus.len;
}

/* An event of the second group whose samples go elsewhere than those of one in the first, or NULL. */
static const struct event_spec *find_clash(const struct event_spec *first, const struct event_spec *second)
{
	for (const struct event_spec *a = first; a <= first + first->members; a++)
		for (const struct event_spec *b = second; b <= second + second->members; b++)
			if ((pebs_output_of(a) | pebs_output_of(b)) == (PEBS_TO_TRACE | PEBS_TO_DS) &&
			    share_a_cpu(a, b))
				return b;
	return NULL;
}

bool group_has_rival(const struct event_specs *specs, const struct event_spec *leader)
{
	vec_each(other, specs)
		if (!other->is_member && share_a_cpu(leader, other) && find_clash(leader, other))
			return true;
	return false;
}

void aux_output_gather(struct event_specs *specs)
{
	struct event_spec *leader = NULL;
	vec_each(spec, specs) {
		if (event_is_intel_pt(spec) && !spec->is_member)
			leader = spec;
		else if (spec->members)
			leader = NULL;
		if (!leader || !event_outputs_to_trace(spec))
			continue;
		while (leader + leader->members < spec) {
			struct event_spec *member = leader + ++leader->members;
			member->is_member = true;
			member->is_weak = false;
		}
	}
}

static struct wick_error *check_event(const struct event_spec *spec, const struct event_spec *leader)
{
	if (!event_is_intel_pt(leader))
		return error_new(
			"%s sends its samples to a trace, so intel_pt must lead its group, as in " EXAMPLE,
			spec->name);
	if (!is_for_cores(spec))
		return error_new(
			"%s cannot have aux-output: only the counters of a core send samples to a trace",
			spec->name);
	if (!attr_precision(&spec->attr))
		return error_new(
			"%s must be precise, since only PEBS samples can go to a trace; add the modifier p",
			spec->name);
	return NULL;
}

/* A group that Intel PT leads is not split by PMU, as others are. */
static struct wick_error *check_members(const struct event_spec *leader, const struct pmu_set *pmus)
{
	const struct event_spec *counter = NULL;
	for (const struct event_spec *spec = leader + 1; spec <= leader + leader->members; spec++) {
		if (spec->attr.flags & (ATTR_PINNED | ATTR_EXCLUSIVE))
			return error_new(
				"%s is in the group of %s, and only a leader can be pinned (D) or exclusive (e)",
				spec->name, leader->name);
		const struct pmu *pmu = spec->pmu ? pmu_set_find(pmus, spec->pmu) : NULL;
		if (!pmu || pmu_is_software(pmu))
			continue;
		if (counter && strcmp(counter->pmu, spec->pmu) != 0)
			return error_new(
				"%s can lead the counters of one PMU only, and %s and %s are on two; "
				"name one kind of core, as in cpu_atom/cycles,aux-output/pp",
				leader->name, counter->name, spec->name);
		if (event_outputs_to_trace(spec) && !pmu_read_capability(pmu->folder, "max_precise", 1))
			return error_new(
				"%s needs PEBS, which this CPU does not offer, as is usual in a virtual machine",
				spec->name);
		counter = spec;
	}
	return NULL;
}

/* The kernel's trial of a new group leaves this out, so it would open and count nothing. */
static struct wick_error *check_mixture(const struct event_spec *leader)
{
	const struct event_spec *traced = find_in_group(leader, PEBS_TO_TRACE),
				*other = find_in_group(leader, PEBS_TO_DS);
	if (!traced || !other)
		return NULL;
	return error_new(
		"a CPU sends precise samples either to the trace, as %s asks, or to its DS area, as %s does, "
		"so their group could never run; give both aux-output, or take the p off the second",
		traced->name, other->name);
}

/* Pinned groups are scheduled first, and are never rotated. */
static void warn_of_rival(const struct event_spec *tracer, const struct event_spec *rival,
			  const struct notifier *notifier)
{
	const char *outcome = "they take turns, and the trace will have gaps";
	if (tracer->attr.flags & rival->attr.flags & ATTR_PINNED)
		outcome = "as both are pinned, the kernel will stop one for good";
	else if (tracer->attr.flags & ATTR_PINNED)
		outcome = "as the first is pinned, the second will not run beside it";
	else if (rival->attr.flags & ATTR_PINNED)
		outcome = "as the second is pinned, there will be no trace while it runs";
	notify(notifier,
	       "a CPU sends precise samples either to the trace, for %s, or to its DS area, for %s: %s",
	       find_clash(rival, tracer)->name, find_clash(tracer, rival)->name, outcome);
}

struct wick_error *aux_output_check(const struct event_specs *specs, const struct kernel *kernel,
				    const struct notifier *notifier)
{
	const struct event_spec *leader = specs->items, *tracer = NULL;
	vec_each(spec, specs) {
		leader = spec->is_member ? leader : spec;
		tracer = event_is_intel_pt(leader) ? leader : tracer;
		if (event_outputs_to_trace(spec))
			TRY(check_event(spec, leader));
	}
	if (!tracer || !tracer->members)
		return NULL;
	AUTO(pmu_set_release) struct pmu_set pmus = { 0 };
	TRY(pmu_set_load(&pmus, kernel));
	TRY(check_members(tracer, &pmus));
	TRY(check_mixture(tracer));
	vec_each(other, specs)
		if (!other->is_member && share_a_cpu(tracer, other) && find_clash(tracer, other))
			warn_of_rival(tracer, other, notifier);
	return NULL;
}
