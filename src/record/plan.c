#include "record/plan.h"

#include <inttypes.h>

#include "event/aux_output.h"
#include "event/syntax.h"
#include "kernel/host.h"
#include "kernel/ring.h"
#include "perfdata/code.h"
#include "record/conflicts.h"
#include "record/probe.h"
#include "record/trackers.h"
#include "record/turns.h"
#include "record/wait_plan.h"

enum {
	DEFAULT_FREQUENCY = 4000,
	DWARF_STACK_SIZE = 8192,
	/* A sample takes up its whole size in the ring however little is copied, so this is no larger. */
	LIVE_STACK_SIZE = 49152,
	/* The 512 KiB that any user may lock for each CPU still get the whole of that. */
	MIN_SAMPLES_IN_RING = 10,
	BURST_RATE = 100000,
};

#define PLAIN_RING_SIZE KIB(512)
#define AMPLE_RING_SIZE MIB(2)
#define SIDEBAND_RING_SIZE KIB(256)
#define MIN_RING_SIZE MAX(KIB(8), (size_t)getpagesize())

static struct wick_error *limit_frequencies(struct plan *plan, const struct record_options *options)
{
	uint64_t limit = 0;
	bool is_lowered = false;
	vec_each(spec, &plan->events) {
		struct event_attr *attr = &spec->attr;
		if (!(attr->flags & ATTR_FREQ))
			continue;
		if (!limit)
			limit = (uint64_t)host_setting(options->kernel, "perf_event_max_sample_rate", 100000);
		is_lowered |= attr->period > limit && attr->period != HIGHEST_FREQUENCY;
		attr->period = MIN(attr->period, limit);
	}
	if (is_lowered && options->insists_on_frequency)
		return error_new("kernel.perf_event_max_sample_rate allows only %" PRIu64 " samples a second",
				 limit);
	if (is_lowered)
		notify(&options->notifier,
		       "sampling %" PRIu64
		       " times a second, the most that kernel.perf_event_max_sample_rate allows",
		       limit);
	return NULL;
}

/* The id tells the events' records apart. Where their fields differ, it must have a fixed place. */
static void choose_ids(struct plan *plan, const struct record_options *options)
{
	bool needs_place = options->contents.identifier || plan->trace.is_on ||
			   (options->build_id_offsets && plan->events.len > 1);
	vec_each(spec, &plan->events)
		needs_place |= spec->attr.sample_type != plan->events.items->attr.sample_type;
	vec_each(spec, &plan->events) {
		if (needs_place)
			spec->attr.sample_type |= PERF_SAMPLE_IDENTIFIER;
		else if (spec->attr.sample_type & PERF_SAMPLE_READ || plan->events.len > 1)
			spec->attr.sample_type |= PERF_SAMPLE_ID;
	}
}

static struct wick_error *choose_attrs(struct plan *plan, const struct record_options *options)
{
	uint64_t frequency = options->frequency		  ? options->frequency
			     : options->default_frequency ? options->default_frequency
							  : DEFAULT_FREQUENCY;
	for (size_t i = 0, leader = 0; i < plan->events.len; i++) {
		struct event_spec *spec = &plan->events.items[i];
		struct role *role = &plan->roles.items[i];
		struct wick_error *error = i && i == plan->switch_event
						   ? wait_plan_choose_attr(spec, role, options)
						   : attr_choose(spec, role, options, frequency);
		if (error)
			return error_wrap(error, "cannot sample %s", spec->name);
		leader = spec->is_member ? leader : i;
		if (spec->is_member && plan->events.items[leader].reads_group) {
			attr_follow(spec, &plan->events.items[leader]);
			role->call_graph = plan->roles.items[leader].call_graph;
		}
		/* Scripts ask for cycles by name too, and count on a clock where there are no counters. */
		spec->is_default = spec->attr.type == PERF_TYPE_HARDWARE &&
				   (uint32_t)spec->attr.config == PERF_COUNT_HW_CPU_CYCLES;
		if (spec->omits_self)
			plan->omitted_pid = getpid();
		plan->unwinds |= role->call_graph.method == CALL_GRAPH_LIVE;
		plan->defers |= !!(spec->attr.flags & ATTR_DEFER_CALLCHAIN);
		plan->overwrites |= !!(spec->attr.flags & ATTR_WRITE_BACKWARD);
		plan->lacks_times |= !(spec->attr.sample_type & PERF_SAMPLE_TIME);
	}
	choose_ids(plan, options);
	return limit_frequencies(plan, options);
}

static uint32_t choose_stack_size(const struct call_graph *call_graph, size_t ring_size)
{
	if (!call_graph_copies_stack(call_graph))
		return 0;
	if (call_graph->size)
		return call_graph->size;
	size_t affordable = MAX(ring_size / MIN_SAMPLES_IN_RING / 8 * 8, DWARF_STACK_SIZE);
	return call_graph->method == CALL_GRAPH_DWARF ? DWARF_STACK_SIZE
						      : (uint32_t)MIN(LIVE_STACK_SIZE, affordable);
}

static void set_sizes(struct plan *plan, const struct record_options *options, size_t ring_size)
{
	plan->ring_size = ring_size;
	plan->stack_size = 0;
	plan->drained_size =
		options->ring_sizes.records ? SIDEBAND_RING_SIZE : MIN(SIDEBAND_RING_SIZE, ring_size);
	for (size_t i = 0; i < plan->events.len; i++) {
		if (!plan->roles.items[i].is_implied &&
		    !(plan->events.items[i].attr.flags & ATTR_WRITE_BACKWARD))
			plan->drained_size = ring_size;
		uint32_t size = choose_stack_size(&plan->roles.items[i].call_graph, ring_size);
		plan->events.items[i].attr.sample_stack_user = size;
		plan->stack_size = MAX(plan->stack_size, size);
	}
	/* A ring that has grown for a high rate has time to spare, and waking costs the sampled CPU too. */
	bool has_grown = !options->ring_sizes.records && ring_size > AMPLE_STACK_RING;
	bool wakes_early = plan->stack_size && !has_grown;
	vec_each(spec, &plan->events) {
		/* With a count of samples to wake at, the CPU would not reload that event's counter. */
		bool wakes_at_once = options->wakes_at_once && !event_outputs_to_trace(spec);
		spec->attr.flags |= wakes_at_once ? 0 : ATTR_WATERMARK;
		size_t mark = plan->drained_size / (wakes_early ? 8 : 4);
		/* Nobody waits for such a ring, but the kernel interrupts the CPU at each mark all the same.
		 */
		if (spec->attr.flags & ATTR_WRITE_BACKWARD)
			mark = ring_size;
		spec->attr.wakeup = wakes_at_once ? 1 : (uint32_t)mark;
	}
}

/* Samples a second, or 0 if that is not known. A probe or a tracepoint may fire in bursts. */
static uint64_t expected_rate(const struct event_attr *attr, const struct record_options *options)
{
	if (attr->flags & ATTR_FREQ)
		return attr->period;
	bool is_probe = attr->type == PERF_TYPE_TRACEPOINT || attr->type >= PERF_TYPE_MAX;
	return is_probe && attr->period == 1 && !options->off_cpu ? BURST_RATE : 0;
}

static size_t default_ring_size(const struct plan *plan, const struct record_options *options)
{
	size_t rings = options->per_thread ? plan->target.threads.len : plan->target.cpus.len;
	bool copies = false;
	uint64_t flow = 0;
	for (size_t i = 0; i < plan->events.len; i++) {
		const struct event_attr *attr = &plan->events.items[i].attr;
		uint32_t size = choose_stack_size(&plan->roles.items[i].call_graph, AMPLE_STACK_RING);
		copies |= size > 0;
		/* Nobody has to keep up with a ring that overwrites itself. */
		if (!(attr->flags & ATTR_WRITE_BACKWARD))
			flow += expected_rate(attr, options) * size;
	}
	return copies ? ring_size_for_flow(rings, flow) : PLAIN_RING_SIZE;
}

static struct wick_error *choose_events(struct plan *plan, const struct record_options *options)
{
	if (!plan->events.len)
		TRY(event_specs_add_default(&plan->events, &(struct event_scope){ options->kernel }));
	TRY(aux_output_check(&plan->events, options->kernel, &options->notifier));
	TRY(target_confine(&options->target, &plan->events));
	TRY(wait_plan_add_event(plan, options));
	TRY(trace_plan_make(plan, options));
	TRY(trackers_appoint(plan, options));
	TRY(choose_attrs(plan, options));
	trackers_complete(plan, options);
	turns_prepare(&plan->events);
	TRY(conflicts_in_plan(plan, options));
	return trace_plan_complete(plan, options);
}

struct wick_error *plan_make(struct plan *plan, struct record_options *options)
{
	plan->events = options->events;
	options->events = (struct event_specs){ 0 };
	plan->kind = record_target_kind(options);
	TRY(conflicts_in_options(options));
	TRY(target_choose(&options->target, options->kernel, &plan->target));
	if (options->per_thread) {
		plan->target.cpus.len = 0;
		TRY_ALLOC(vec_push(&plan->target.cpus, ANY_CPU));
	}
	TRY(wait_plan_prepare(plan, options));
	TRY(choose_events(plan, options));
	set_sizes(plan, options,
		  options->ring_sizes.records ? options->ring_sizes.records
					      : default_ring_size(plan, options));
	if (plan->stack_size >= plan->ring_size / 2)
		return error_new("a buffer of %zu KiB is too small for copies of %u bytes of stack; raise -m",
				 plan->ring_size / KIB(1), plan->stack_size);
	return NULL;
}

void plan_try_build_ids(struct plan *plan, const struct record_options *options)
{
	/* Unwinding here starts from addresses, and so do the samples of waits. */
	if (options->build_id_offsets && !plan->unwinds && !plan->switch_event &&
	    probe_build_id_samples(options->kernel))
		vec_each(spec, &plan->events)
			spec->attr.sample_type = sample_type_with_build_ids(spec->attr.sample_type, true);
}

bool plan_shrink(struct plan *plan, const struct record_options *options)
{
	if (trace_plan_shrink(plan, options))
		return true;
	if (plan->ring_size <= MAX(MIN_RING_SIZE, 4 * (size_t)plan->stack_size))
		return false;
	set_sizes(plan, options, plan->ring_size / 2);
	return true;
}

bool plan_has_ample_rings(const struct plan *plan, const struct record_options *options)
{
	return !options->ring_sizes.records && plan->ring_size >= AMPLE_RING_SIZE;
}

void plan_release(struct plan *plan)
{
	event_target_release(&plan->target);
	event_specs_release(&plan->events);
	vec_release(&plan->roles);
}
