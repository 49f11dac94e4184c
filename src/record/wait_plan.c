#include "record/wait_plan.h"

#include "event/syntax.h"
#include "unwind/arch.h"

/* The kernel counts its ids up from 1, so it never gives one of these. */
#define OWN_ID_BIT BIT(62)
/* A record with a chain, or a mapping with the longest path. */
#define LARGEST_WITHOUT_STACK KIB(5)

static enum call_graph_method whole_stacks(void)
{
	return arch_of(host_machine()) ? CALL_GRAPH_LIVE : CALL_GRAPH_FP;
}

struct wick_error *wait_plan_prepare(struct plan *plan, struct record_options *options)
{
	if (!options->off_cpu)
		return NULL;
	if (!options->call_graph.method && !options->call_graph.is_stated)
		options->call_graph.method = whole_stacks();
	if (plan->events.len)
		return NULL;
	return event_specs_parse(&plan->events, &(struct event_scope){ options->kernel }, "cpu-clock");
}

struct wick_error *wait_plan_add_event(struct plan *plan, const struct record_options *options)
{
	if (!options->off_cpu)
		return NULL;
	const char *cgroup = plan->events.items->cgroup;
	vec_each(spec, &plan->events)
		if (strcmp(spec->cgroup ? spec->cgroup : "", cgroup ? cgroup : "") != 0)
			return error_new("--off-cpu watches one cgroup, so -G must give all events the same");
	struct event_spec switches = { { .type = PERF_TYPE_SOFTWARE,
					 .config = PERF_COUNT_SW_CONTEXT_SWITCHES } };
	plan->switch_event = (uint32_t)plan->events.len;
	TRY_ALLOC(vec_push(&plan->events, switches));
	if (cgroup)
		TRY_ALLOC(vec_last(&plan->events)->cgroup = strdup(cgroup));
	return event_spec_rename(vec_last(&plan->events), BLOCKED_EVENT, "");
}

/* Samples are made up for it too, so it has no field that only the kernel could fill. */
struct wick_error *wait_plan_choose_attr(struct event_spec *spec, struct role *role,
					 const struct record_options *options)
{
	struct record_options own = *options;
	own.period = 1;
	own.frequency = 0;
	own.only_user = own.only_kernel = own.takes_no_samples = own.sideband.thread_counts = false;
	own.contents = (struct sample_contents){
		.period = CHOICE_YES,
		.cpu = options->contents.cpu,
		.only_user_chain = options->contents.only_user_chain || options->only_user,
	};
	own.call_graph.defers = false;
	if (own.call_graph.method != CALL_GRAPH_FP && own.call_graph.method != CALL_GRAPH_LIVE)
		own.call_graph = (struct call_graph){ whole_stacks() };
	TRY(attr_choose(spec, role, &own, 0));
	spec->attr.flags |= ATTR_CONTEXT_SWITCH;
	return NULL;
}

void wait_plan_complete(const struct plan *plan, const struct record_options *options, struct ring_set *rings)
{
	if (!plan->switch_event)
		return;
	vec_each(ring, &rings->rings)
		ring->headroom = MIN(plan->stack_size + LARGEST_WITHOUT_STACK, ring->size / 2);
	if (!plan_samples_switches(plan))
		notify(&options->notifier,
		       "waits are timed, but short ones will have no stack; that needs CAP_PERFMON, or "
		       "kernel.perf_event_paranoid of 1 or less");
}

struct wick_error *wait_plan_describe(const struct plan *plan, struct header *header)
{
	if (!plan->switch_event)
		return NULL;
	struct event *blocked = header->events.items[plan->switch_event], *preempted;
	blocked->attr.config = PERF_COUNT_SW_BPF_OUTPUT;
	blocked->attr.flags &= ~(ATTR_CONTEXT_SWITCH | ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV);
	TRY(header_name_event(header, blocked, BLOCKED_EVENT));
	TRY(header_add_event(header, &blocked->attr, PREEMPTED_EVENT, &preempted));
	if (!blocked->ids.len)
		return error_new("there is no thread whose waits could be watched");
	return header_add_id(header, preempted, *blocked->ids.items | OWN_ID_BIT);
}
