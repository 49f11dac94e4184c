#include "record/description.h"

#include <errno.h>
#include <time.h>

#include "kernel/host.h"
#include "perfdata/encode.h"
#include "perfdata/sideband.h"
#include "record/sources.h"
#include "record/wait_plan.h"
#include "target/computer.h"

/* Empties the section for the next use. */
static struct wick_error *set(struct header *header, unsigned feature, struct text *section)
{
	size_t size = section->len;
	section->len = 0;
	TRY_ALLOC(!section->failed);
	return size ? header_set_feature(header, feature, section->data, size) : NULL;
}

static struct wick_error *list_kernel(struct header *header, const struct kernel *kernel)
{
	struct build_id_record entry = { host_kernel_build_id(kernel), PERF_RECORD_MISC_KERNEL, KERNEL_NAME };
	AUTO(text_release) struct text section = { 0 };
	if (entry.build_id.size)
		build_id_encode(&section, &entry);
	return set(header, FEATURE_BUILD_ID, &section);
}

static uint64_t nanoseconds(struct timespec time)
{
	return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

/* One moment by both clocks lets readers give each sample its time of day. */
static struct wick_error *describe_clock(struct header *header, int32_t clock)
{
	struct timespec resolution, day, own;
	if (clock_getres(clock, &resolution) || clock_gettime(CLOCK_REALTIME, &day) ||
	    clock_gettime(clock, &own))
		return error_from_errno(errno, "cannot read clock %d", clock);
	AUTO(text_release) struct text section = { 0 };
	put_u64(&section, nanoseconds(resolution));
	TRY(set(header, FEATURE_CLOCKID, &section));
	put_u32(&section, 1); /* the version */
	put_u32(&section, (uint32_t)clock);
	put_u64(&section, nanoseconds(day));
	put_u64(&section, nanoseconds(own));
	return set(header, FEATURE_CLOCK_DATA, &section);
}

static struct wick_error *describe_groups(struct header *header, const struct event_specs *specs)
{
	uint32_t count = 0;
	vec_each(spec, specs)
		count += spec->members > 0;
	if (!count)
		return NULL;
	AUTO(text_release) struct text section = { 0 };
	put_u32(&section, count);
	vec_each(spec, specs) {
		if (!spec->members)
			continue;
		put_counted(&section, spec->group_name ? spec->group_name : "{anon_group}");
		put_u32(&section, (uint32_t)(spec - specs->items));
		put_u32(&section, spec->members + 1);
	}
	return set(header, FEATURE_GROUP_DESC, &section);
}

static struct wick_error *add_events(struct header *header, const struct plan *plan,
				     const struct event_set *set)
{
	for (size_t i = 0; i < plan->events.len; i++) {
		const struct event_spec *spec = &plan->events.items[i];
		struct event *event;
		TRY(header_add_event(header, &spec->attr, spec->name, &event));
		/* The section is empty, and makes reports show branches. */
		if (spec->attr.branch_sample_type && plan->roles.items[i].call_graph.method != CALL_GRAPH_LBR)
			TRY(header_set_feature(header, FEATURE_BRANCH_STACK, "", 0));
	}
	vec_each(opened, &set->events)
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): its spec was added above */
		TRY(header_add_id(header, header->events.items[opened->spec], opened->id));
	return NULL;
}

struct wick_error *description_make(struct header *header, const struct record_options *options,
				    const struct plan *plan, const struct event_set *set)
{
	TRY(add_events(header, plan, set));
	TRY(wait_plan_describe(plan, header));
	TRY(describe_groups(header, &plan->events));
	TRY(sources_describe_pmus(header, options->kernel, &plan->events));
	TRY(sources_describe_tracepoints(header, options->kernel, &plan->events));
	if (options->clock.is_made)
		TRY(describe_clock(header, options->clock.id));
	if (!options->lists_nothing)
		TRY(list_kernel(header, options->kernel));
	return computer_describe(header, options->kernel, options->own_arguments);
}
