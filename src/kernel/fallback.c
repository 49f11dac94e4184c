#include "kernel/fallback.h"

#include <inttypes.h>

#include "kernel/host.h"
#include "perfdata/format.h"

/*
 * Kernels before 6.19 defer no call chains, those before 6.0 count no lost samples, those before 5.12
 * put no build IDs in mappings, and those before 5.1 tell of no BPF programs.
 */
static bool drop_newest_feature(struct fallback *fallback, struct event_attr *attr)
{
	if (attr->flags & (ATTR_DEFER_CALLCHAIN | ATTR_DEFER_OUTPUT)) {
		attr->flags &= ~(ATTR_DEFER_CALLCHAIN | ATTR_DEFER_OUTPUT);
		fallback->dropped_deferral = true;
	} else if (attr->read_format & PERF_FORMAT_LOST) {
		attr->read_format &= ~(uint64_t)PERF_FORMAT_LOST;
	} else if (attr->flags & ATTR_BUILD_ID) {
		attr->flags &= ~ATTR_BUILD_ID;
	} else if (attr->flags & (ATTR_KSYMBOL | ATTR_BPF_EVENT) && !(attr->flags & ATTR_TEXT_POKE)) {
		attr->flags &= ~(ATTR_KSYMBOL | ATTR_BPF_EVENT);
	} else {
		return false;
	}
	return true;
}

/* With a period that the kernel has stretched, each sample would weigh too little. */
void fallback_prepare(struct fallback *fallback, struct event_spec *spec)
{
	struct event_attr *attr = &spec->attr;
	if (attr_is_clock(attr) && !(attr->flags & ATTR_FREQ) && attr->period &&
	    attr->period < SHORTEST_CLOCK_PERIOD) {
		attr->period = SHORTEST_CLOCK_PERIOD;
		fallback->stretched_period = true;
	}
}

/* Each event then starts as the leader would have. */
static void break_up(struct event_spec *leader)
{
	for (struct event_spec *member = leader + leader->members; member > leader; member--) {
		member->is_member = false;
		member->attr.flags |= leader->attr.flags & (ATTR_DISABLED | ATTR_ENABLE_ON_EXEC);
	}
	leader->members = 0;
}

static struct wick_error *add_modifier(struct event_spec *spec, const char *modifier)
{
	if (spec->origin_name) {
		struct event_spec shared = { .name = spec->origin_name };
		TRY(event_spec_rename(&shared, shared.name, modifier));
		spec->origin_name = shared.name;
	}
	return event_spec_rename(spec, spec->name, modifier);
}

static struct wick_error *drop_kernel(struct fallback *fallback, struct event_spec *spec)
{
	struct event_attr *attr = &spec->attr;
	attr->flags |= ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV;
	if (attr->sample_type & SAMPLE_ANY_CHAIN)
		attr->flags |= ATTR_EXCLUDE_CALLCHAIN_KERNEL;
	if (attr->period || !fallback->dropped_kernel)
		fallback->dropped_kernel =
			attr->period ? "sampling user space only"
				     : "counting user space only, so the kernel's own events are not counted";
	return add_modifier(spec, "u");
}

static struct wick_error *make_software(struct event_spec *spec, uint64_t config, const char *name)
{
	spec->attr.type = PERF_TYPE_SOFTWARE;
	spec->attr.config = config;
	spec->attr.flags &= ~ATTR_PRECISE;
	spec->most_precise = false;
	spec->origin = 0;
	spec->cpus.len = spec->states_cpus ? spec->cpus.len : 0;
	TRY(event_spec_set(&spec->pmu, "software"));
	return event_spec_rename(spec, name, spec->attr.flags & ATTR_EXCLUDE_KERNEL ? "u" : "");
}

static bool is_first_of_origin(const struct fallback *fallback, const struct event_spec *spec)
{
	for (const struct event_spec *earlier = fallback->specs->items; earlier < spec; earlier++)
		if (spec->origin && earlier->origin == spec->origin)
			return false;
	return true;
}

/* One clock stands in for the cycles of every kind of core. The others stay, so that no index changes. */
static struct wick_error *use_clock(struct fallback *fallback, struct event_spec *spec)
{
	vec_each(other, fallback->specs)
		if (other != spec && spec->origin && other->origin == spec->origin)
			TRY(make_software(other, PERF_COUNT_SW_DUMMY, "dummy"));
	TRY(make_software(spec, PERF_COUNT_SW_CPU_CLOCK, "cpu-clock"));
	fallback->used_clock = true;
	fallback_prepare(fallback, spec);
	return NULL;
}

static void go_without(const struct fallback *fallback, const struct refusal *refusal)
{
	const char *fault = refusal_find_fault(refusal);
	if (fault)
		notify(fallback->notifier, "cannot open %s: %s", refusal->spec->name, fault);
	refusal->spec->is_missing = true;
	if (refusal->spec == refusal->leader)
		break_up(refusal->leader);
}

/* Asks for less of what the user did not insist on. Returns false if there is nothing left to give up. */
static bool ask_for_less(struct fallback *fallback, const struct refusal *refusal)
{
	struct event_spec *spec = refusal->spec;
	unsigned least_precision = event_outputs_to_trace(spec);
	/* Each PMU's driver has its own way to say that it is not so precise. */
	if ((refusal_is_lack(refusal) || refusal->code == EINVAL) && spec->most_precise &&
	    attr_precision(&spec->attr) > least_precision) {
		spec->attr.flags -= ATTR_PRECISE_ONE;
		return true;
	}
	if (refusal->code != EINVAL || refusal->fits_alone || !drop_newest_feature(fallback, &spec->attr))
		return false;
	/* The refusals so far may have had nothing to do with the precision. */
	spec->attr.flags |= spec->most_precise ? ATTR_PRECISE : 0;
	return true;
}

struct wick_error *fallback_adjust(struct fallback *fallback, const struct refusal *refusal)
{
	struct event_spec *spec = refusal->spec;
	if (refusal_is_denial(refusal) && !spec->states_levels && !spec->is_uncore && !spec->probed_file &&
	    !(spec->attr.flags & ATTR_EXCLUDE_KERNEL))
		return drop_kernel(fallback, spec);
	if (refusal->fits_without_trace)
		return refusal_explain(refusal);
	if (refusal->fits_without_guests) {
		spec->attr.flags |= ATTR_EXCLUDE_GUEST;
		return add_modifier(spec, "H");
	}
	if (refusal->fits_alone && refusal->leader->is_weak && !group_samples_into_trace(refusal->leader)) {
		notify(fallback->notifier,
		       "the weak group of %s does not fit, so its events are opened apart",
		       refusal->leader->name);
		break_up(refusal->leader);
		return NULL;
	}
	if (ask_for_less(fallback, refusal))
		return NULL;
	if (refusal_is_lack(refusal) && spec->is_default && spec->attr.type == PERF_TYPE_HARDWARE &&
	    !(spec->attr.sample_type & PERF_SAMPLE_BRANCH_STACK) && !event_outputs_to_trace(spec) &&
	    is_first_of_origin(fallback, spec))
		return use_clock(fallback, spec);
	if (!spec->is_optional || (!refusal_is_lack(refusal) && refusal->code != EINVAL))
		return refusal_explain(refusal);
	go_without(fallback, refusal);
	return NULL;
}

void fallback_tell(const struct fallback *fallback)
{
	const struct notifier *notifier = fallback->notifier;
	if (fallback->used_clock)
		notify(notifier, "no hardware counters here, so sampling cpu-clock");
	if (fallback->stretched_period)
		notify(notifier, "sampling every %d ns, the shortest period that the kernel's clocks allow",
		       SHORTEST_CLOCK_PERIOD);
	if (fallback->dropped_deferral)
		notify(notifier, "this kernel cannot defer call chains, so they are taken with each sample");
	if (fallback->dropped_kernel)
		notify(notifier,
		       "%s; the kernel needs root or CAP_PERFMON (kernel.perf_event_paranoid is %" PRId64 ")",
		       fallback->dropped_kernel, host_setting(fallback->kernel, "perf_event_paranoid", 2));
}
