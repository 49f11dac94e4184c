#include "pt/setup.h"

#include <elf.h>

/* The bits of the event's config that AUXTRACE_INFO does not describe. */
#define CONFIG_PASSES_THROUGH BIT(0)
#define CONFIG_POWER_EVENTS BIT(4)
#define CONFIG_BRANCHES BIT(13)
#define CONFIG_CYCLE_THRESHOLD (UINT64_C(15) << 19)
#define CONFIG_FLOW_EVENTS BIT(31)
#define CONFIG_NO_TNT BIT(55)

#define USUAL_32_BIT_KERNEL_START UINT64_C(0xc0000000)
#define BUS_HERTZ UINT64_C(100000000)

static bool has_time(const struct pt_setup *setup)
{
	const struct pt_info *info = &setup->info;
	vec_each(event, &setup->header->events)
		if (!((*event)->attr.sample_type & PERF_SAMPLE_TIME))
			return false;
	return info->has_time_zero && info->scale.multiplier && setup->event->attr.config & info->tsc_mask;
}

static void read_config(struct pt_setup *setup)
{
	const struct pt_info *info = &setup->info;
	uint64_t config = setup->event->attr.config;
	setup->traces_branches = !(config & CONFIG_PASSES_THROUGH) || config & CONFIG_BRANCHES;
	setup->compresses_returns = !(config & info->noretcomp_mask);
	setup->traces_kernel = !(setup->event->attr.flags & ATTR_EXCLUDE_KERNEL);
	setup->has_power_events = config & CONFIG_POWER_EVENTS;
	setup->has_flow_events = config & CONFIG_FLOW_EVENTS;
	setup->counts_cycles = config & info->cyc_mask;
	setup->has_cycle_threshold = setup->counts_cycles && config & CONFIG_CYCLE_THRESHOLD;
	if (info->mtc_period_mask)
		setup->mtc_shift =
			(config & info->mtc_period_mask) >> __builtin_ctzll(info->mtc_period_mask) & 15;
	/* Without TNT packets the code cannot be followed. */
	setup->quickness = MAX(setup->wanted.quickness, setup->traces_branches && config & CONFIG_NO_TNT);
}

static uint64_t ticks_in(const struct pt_setup *setup, uint64_t nanoseconds)
{
	const struct tsc_scale *scale = &setup->info.scale;
	return scale->multiplier ? tsc_ticks_in(scale, nanoseconds) : nanoseconds;
}

static void choose_period(struct pt_setup *setup)
{
	const struct itrace_options *wanted = &setup->wanted;
	uint64_t period =
		wanted->unit == PERIOD_NANOSECONDS ? ticks_in(setup, wanted->period) : wanted->period;
	if (period && wanted->unit != PERIOD_INSTRUCTIONS)
		setup->period_ticks = period;
	else
		setup->period_instructions = MAX(period, 1);
}

struct wick_error *pt_setup_make(struct pt_setup *setup, const struct header *header,
				 const struct pt_info *info, const struct itrace_options *options)
{
	*setup = (struct pt_setup){ *info, itrace_options_settled(options), header };
	vec_each(event, &header->events)
		if (!setup->event && (*event)->attr.type == info->pmu_type)
			setup->event = *event;
	if (!setup->event)
		return error_new("it describes an Intel PT trace, and has no such event");
	read_config(setup);
	const struct itrace_options *wanted = &setup->wanted;
	setup->is_timeless = wanted->ignores_time || !has_time(setup);
	setup->kernel_start = header_machine(header) == EM_386 ? USUAL_32_BIT_KERNEL_START : BIT(63);
	setup->fup_may_overshoot = header_is_of_intel_model(header, "92");
	setup->overflow_may_cut_cyc =
		header_is_of_intel_model(header, "78 85 94 102 106 108 125 126 142 158 165 166");

	uint64_t hertz = ticks_in(setup, NS_PER_SECOND), ratio = info->max_nonturbo_ratio;
	setup->nominal_ratio = (ratio ? ratio : (hertz + BUS_HERTZ / 2) / BUS_HERTZ) & UINT32_MAX;
	setup->kilohertz_per_ratio = setup->nominal_ratio ? hertz / setup->nominal_ratio / 1000 : 0;

	setup->wants_instructions = wanted->kinds & (ITRACE_INSTRUCTIONS | ITRACE_CYCLES);
	setup->wants_runs = setup->wants_instructions || wanted->kinds & ITRACE_BRANCHES ||
			    wanted->chain_depth || wanted->branch_depth ||
			    (wanted->kinds & ITRACE_INTERRUPTS && info->has_event_trace);
	if (setup->wants_instructions)
		choose_period(setup);
	return NULL;
}
