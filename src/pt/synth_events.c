#include "pt/synth_events.h"

#include "perfdata/sample.h"

#define ID_DISTANCE 1000000000 /* from the trace's own id */

struct maker {
	struct header *header;
	struct event_attr attr;
	uint64_t next_id;
};

static struct wick_error *add(struct maker *maker, bool is_wanted, uint64_t config, const char *name,
			      const struct event **out)
{
	struct event *event;
	if (!is_wanted)
		return NULL;
	maker->attr.config = config;
	TRY(header_add_event(maker->header, &maker->attr, name, &event));
	event->is_synthesized = true;
	*out = event;
	while (!maker->next_id || header_event_by_id(maker->header, maker->next_id))
		maker->next_id++;
	return header_add_id(maker->header, event, maker->next_id);
}

static struct event_attr common_attr(const struct pt_setup *setup)
{
	const uint64_t kept_fields = TRAILER_FIELDS | PERF_SAMPLE_ADDR;
	const uint64_t kept_flags = ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV |
				    ATTR_EXCLUDE_HOST | ATTR_EXCLUDE_GUEST | ATTR_SAMPLE_ID_ALL;
	const struct event_attr *traced = &setup->event->attr;
	uint64_t fields = (traced->sample_type & kept_fields) | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			  PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD;
	uint64_t unknown =
		(setup->is_timeless ? PERF_SAMPLE_TIME : 0) | (setup->info.is_per_cpu ? 0 : PERF_SAMPLE_CPU);
	return (struct event_attr){ PERF_TYPE_HARDWARE,
				    traced->size,
				    .period = 1,
				    .sample_type = fields & ~unknown,
				    .read_format = traced->read_format,
				    .flags = traced->flags & kept_flags };
}

static struct wick_error *add_with_payloads(struct synth_events *events, const struct pt_setup *setup,
					    struct maker *maker)
{
	unsigned kinds = setup->wanted.kinds;
	bool power = kinds & ITRACE_POWER, sleep = power && setup->has_power_events;
	const struct {
		enum synth_event config;
		const char *name;
		bool is_wanted;
	} all[] = {
		{ SYNTH_PTWRITE, "ptwrite", kinds & ITRACE_PTWRITES },
		{ SYNTH_CLOCK_RATIO, "cbr", power },
		{ SYNTH_PSB, "psb", power },
		{ SYNTH_MWAIT, "mwait", sleep },
		{ SYNTH_POWER_ENTRY, "pwre", sleep },
		{ SYNTH_EXECUTION_STOP, "exstop", sleep },
		{ SYNTH_POWER_EXIT, "pwrx", sleep },
		{ SYNTH_FLOW_EVENT, "evt", kinds & ITRACE_INTERRUPTS && setup->has_flow_events },
		{ SYNTH_INTERRUPT_FLAG, "iflag", kinds & ITRACE_INTERRUPTS && setup->info.has_event_trace },
	};
	maker->attr.type = SYNTH_EVENT_TYPE;
	maker->attr.sample_type |= PERF_SAMPLE_RAW;
	for (size_t i = 0; i < ARRAY_LEN(all); i++)
		TRY(add(maker, all[i].is_wanted, all[i].config, all[i].name,
			&events->by_config[all[i].config]));
	return NULL;
}

static void find_pebs(struct synth_events *events, const struct header *header)
{
	vec_each(event, &header->events) {
		if ((*event)->attr.flags & ATTR_AUX_OUTPUT) {
			events->has_more_pebs = events->first_pebs;
			events->first_pebs = events->first_pebs ? events->first_pebs : *event;
		}
	}
}

struct wick_error *synth_events_add(struct synth_events *events, const struct pt_setup *setup,
				    struct header *header)
{
	const struct itrace_options *wanted = &setup->wanted;
	const struct event *traced = setup->event;
	if (wanted->kinds & ITRACE_PEBS)
		find_pebs(events, header);
	struct maker maker = { header, common_attr(setup),
			       ID_DISTANCE + (traced->ids.len ? *traced->ids.items : 0) };
	struct event_attr *attr = &maker.attr;
	attr->sample_type |= PERF_SAMPLE_ADDR;
	TRY(add(&maker, wanted->kinds & ITRACE_BRANCHES, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, NULL,
		&events->branches));

	*attr = common_attr(setup);
	attr->sample_type |= (wanted->chain_depth ? PERF_SAMPLE_CALLCHAIN : 0) |
			     (wanted->branch_depth ? PERF_SAMPLE_BRANCH_STACK : 0);
	attr->branch_sample_type = wanted->branch_depth ? PERF_SAMPLE_BRANCH_HW_INDEX : 0;
	attr->period = setup->period_ticks ? setup->period_ticks : wanted->period;
	TRY(add(&maker, wanted->kinds & ITRACE_INSTRUCTIONS, PERF_COUNT_HW_INSTRUCTIONS, NULL,
		&events->instructions));
	TRY(add(&maker, wanted->kinds & ITRACE_CYCLES, PERF_COUNT_HW_CPU_CYCLES, NULL, &events->cycles));

	attr->sample_type &= ~(uint64_t)PERF_SAMPLE_PERIOD;
	attr->period = 1;
	TRY(add(&maker, wanted->kinds & ITRACE_TRANSACTIONS, PERF_COUNT_HW_INSTRUCTIONS, "transactions",
		&events->transactions));
	return add_with_payloads(events, setup, &maker);
}
