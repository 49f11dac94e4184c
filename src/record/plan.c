#include "record/plan.h"

#include <inttypes.h>

#include "event/syntax.h"
#include "kernel/host.h"
#include "perfdata/code.h"
#include "perfdata/header.h"
#include "record/probe.h"
#include "unwind/arch.h"

enum {
	DEFAULT_FREQUENCY = 4000,
	DWARF_STACK_SIZE = 8192,
	/* A sample takes up its whole size in the ring however little is copied, so this is no larger. */
	LIVE_STACK_SIZE = 49152,
	MIN_SAMPLES_IN_RING = 32,
};

#define PLAIN_RING_SIZE KIB(512)
#define STACK_RING_SIZE MIB(8)
#define ALL_RINGS_SIZE MIB(128)
#define MIN_RING_SIZE KIB(64)

static uint64_t choose_frequency(const struct record_options *options)
{
	uint64_t wanted = options->frequency ? options->frequency : DEFAULT_FREQUENCY;
	uint64_t limit = (uint64_t)host_setting(options->kernel, "perf_event_max_sample_rate", 100000);
	if (wanted > limit && wanted != HIGHEST_FREQUENCY)
		notify(&options->notifier,
		       "sampling %" PRIu64
		       " times a second, the most that kernel.perf_event_max_sample_rate allows",
		       limit);
	return MIN(wanted, limit);
}

static void ask_for_chains(struct event_attr *attr, const struct call_graph *call_graph)
{
	if (call_graph->method == CALL_GRAPH_NONE)
		return;
	const struct arch *arch = arch_of(host_machine());
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	if (attr->flags & ATTR_EXCLUDE_KERNEL)
		attr->flags |= ATTR_EXCLUDE_CALLCHAIN_KERNEL;
	if (call_graph->method == CALL_GRAPH_FP) {
		attr->sample_max_stack = (uint16_t)call_graph->size;
		attr->flags |= call_graph->defers ? ATTR_DEFER_CALLCHAIN : 0;
		/* Without it, readers cannot find the caller of a leaf function. On arm64, DWARF numbers it
		 * as the kernel does. */
		if (arch && arch->link_register != NO_REGISTER) {
			attr->sample_type |= PERF_SAMPLE_REGS_USER;
			attr->sample_regs_user = BIT(arch->link_register);
		}
		return;
	}
	attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr->sample_regs_user = arch->sample_mask;
	if (call_graph->method == CALL_GRAPH_DWARF)
		attr->flags |= ATTR_EXCLUDE_CALLCHAIN_USER;
}

/* The fields that tell records apart, which all events must agree on. */
static void set_common(struct event_attr *attr, const struct plan *plan, const struct record_options *options)
{
	attr->sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	if (plan->kind == TARGET_CPUS || options->target.cpus.len)
		attr->sample_type |= PERF_SAMPLE_CPU;
	if (plan->events.len > 1)
		attr->sample_type |= PERF_SAMPLE_IDENTIFIER;
	attr->read_format = PERF_FORMAT_ID | PERF_FORMAT_LOST;
	attr->flags |= ATTR_DISABLED | ATTR_SAMPLE_ID_ALL | ATTR_WATERMARK;
	if (plan->kind == TARGET_COMMAND)
		attr->flags |= ATTR_ENABLE_ON_EXEC;
	if (plan->kind != TARGET_CPUS && !options->target.no_inherit && !options->target.tids.len)
		attr->flags |= ATTR_INHERIT;
}

/*
 * A process may map its code on a CPU that is not sampled, so those get an event that takes no samples.
 */
static struct wick_error *add_implied_events(struct plan *plan, const struct record_options *options)
{
	struct event_scope scope = { options->kernel };
	if (!plan->events.len) {
		TRY(event_specs_parse(&plan->events, &scope, "cycles:P"));
		vec_last(&plan->events)->is_default = true;
	}
	size_t sampled = plan->target.sampled_cpus.len;
	return sampled && sampled < plan->target.cpus.len
		       ? event_specs_parse(&plan->events, &scope, "dummy:u")
		       : NULL;
}

static struct wick_error *choose_events(struct plan *plan, const struct record_options *options)
{
	if (options->frequency && options->period)
		return error_new("-F and -c both set the rate of sampling; give one");
	if (call_graph_copies_stack(&options->call_graph) && !arch_of(host_machine()))
		return error_new("stacks cannot be unwound on this architecture; use --call-graph fp");
	if (options->build_id_offsets && options->call_graph.method == CALL_GRAPH_DWARF)
		return error_new(
			"a stored copy of the stack is full of addresses, so it does not go with --buildid-offset; use --call-graph live");
	TRY(add_implied_events(plan, options));
	TRY(target_confine(&options->target, &plan->events));
	uint64_t frequency = options->period ? 0 : choose_frequency(options);
	vec_each(spec, &plan->events) {
		struct event_attr *attr = &spec->attr;
		set_common(attr, plan, options);
		ask_for_chains(attr, &options->call_graph);
		attr->period = frequency ? frequency : options->period;
		/* With a fixed period, this field would make a software event take a sample every time. */
		if (frequency) {
			attr->flags |= ATTR_FREQ;
			attr->sample_type |= PERF_SAMPLE_PERIOD;
		}
	}
	struct event_attr *tracker = &vec_last(&plan->events)->attr;
	tracker->flags |= ATTR_MMAP | ATTR_MMAP2 | ATTR_BUILD_ID | ATTR_COMM | ATTR_COMM_EXEC | ATTR_TASK;
	/* On an event that tracks nothing else, some kernels write no deferred records. */
	if (options->call_graph.defers)
		tracker->flags |= ATTR_DEFER_OUTPUT;
	/* perf finds a binary's unwind tables through the mappings of its data. */
	if (options->call_graph.method == CALL_GRAPH_DWARF)
		tracker->flags |= ATTR_MMAP_DATA;
	return NULL;
}

static void set_sizes(struct plan *plan, const struct call_graph *call_graph, size_t ring_size)
{
	plan->ring_size = ring_size;
	if (call_graph_copies_stack(call_graph) && call_graph->size)
		plan->stack_size = call_graph->size;
	else if (call_graph->method == CALL_GRAPH_DWARF)
		plan->stack_size = DWARF_STACK_SIZE;
	else if (call_graph->method == CALL_GRAPH_LIVE)
		plan->stack_size = (uint32_t)MIN(LIVE_STACK_SIZE,
						 MAX(ring_size / MIN_SAMPLES_IN_RING, DWARF_STACK_SIZE));
	vec_each(spec, &plan->events) {
		spec->attr.sample_stack_user = plan->stack_size;
		spec->attr.wakeup = (uint32_t)(ring_size / (plan->stack_size ? 8 : 4));
	}
}

static size_t default_ring_size(const struct plan *plan, const struct call_graph *call_graph)
{
	size_t size = call_graph_copies_stack(call_graph) ? STACK_RING_SIZE : PLAIN_RING_SIZE;
	while (size > 2 * PLAIN_RING_SIZE && size * plan->target.cpus.len > ALL_RINGS_SIZE)
		size /= 2;
	return size;
}

struct wick_error *plan_make(struct plan *plan, struct record_options *options)
{
	plan->events = options->events;
	options->events = (struct event_specs){ 0 };
	plan->kind = target_kind_of(&options->target);
	TRY(target_choose(&options->target, options->kernel, &plan->target));
	TRY(choose_events(plan, options));
	const struct call_graph *call_graph = &options->call_graph;
	/* Unwinding here starts from addresses. */
	if (options->build_id_offsets && call_graph->method != CALL_GRAPH_LIVE &&
	    probe_build_id_samples(options->kernel))
		vec_each(spec, &plan->events)
			spec->attr.sample_type = sample_type_with_build_ids(spec->attr.sample_type, true);
	set_sizes(plan, call_graph,
		  options->ring_size ? options->ring_size : default_ring_size(plan, call_graph));
	if (plan->stack_size >= plan->ring_size / 2)
		return error_new("a buffer of %zu KiB is too small for copies of %u bytes of stack; raise -m",
				 plan->ring_size / KIB(1), plan->stack_size);
	return NULL;
}

bool plan_shrink(struct plan *plan, const struct record_options *options)
{
	if (options->ring_size || plan->ring_size <= MAX(MIN_RING_SIZE, 4 * (size_t)plan->stack_size))
		return false;
	set_sizes(plan, &options->call_graph, plan->ring_size / 2);
	return true;
}

void plan_release(struct plan *plan)
{
	event_target_release(&plan->target);
	event_specs_release(&plan->events);
}
