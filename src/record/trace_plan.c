#include "record/trace_plan.h"

#include "kernel/host.h"
#include "kernel/pmu.h"
#include "record/plan.h"

#define DEFAULT_BUFFER_SIZE MIB(4)
#define MODEST_BUFFER_SIZE KIB(128)
#define SMALLEST_DRAINED_SIZE KIB(8)
#define SHORTEST_SYNC_DISTANCE KIB(2)

static bool is_of(const struct event_spec *spec, const char *pmu)
{
	return spec->pmu && starts_with(spec->pmu, pmu);
}

static struct wick_error *find_event(struct plan *plan)
{
	vec_each(spec, &plan->events) {
		if (is_of(spec, "intel_bts") || is_of(spec, "cs_etm") || is_of(spec, "arm_spe") ||
		    is_of(spec, "hisi_ptt"))
			return error_new(
				"cannot record %s: of the hardware traces, only Intel PT is supported",
				spec->name);
		if (event_is_intel_pt(spec))
			plan->trace = (struct trace_plan){ true, (uint32_t)(spec - plan->events.items) };
	}
	return NULL;
}

static void put_group_first(struct plan *plan)
{
	struct event_spec *specs = plan->events.items;
	uint32_t leader = plan->trace.event;
	while (specs[leader].is_member)
		leader--;
	for (uint32_t i = 0, count = 1 + specs[leader].members; i < count; i++) {
		struct event_spec moved = specs[leader + i];
		memmove(&specs[i + 1], &specs[i], leader * sizeof(moved));
		specs[i] = moved;
	}
	plan->trace.event -= leader;
}

/* The bits of the config that a term fills. None if this kernel lacks it. */
static uint64_t mask_of(const struct kernel *kernel, const char *term)
{
	AUTO(text_release) struct text line = { 0 };
	struct pmu_field field;
	return host_read_line(&line, kernel->sys, PMU_DEVICES "/" INTEL_PT_PMU "/format/%s", term) &&
			       pmu_field_parse(&field, line.data)
		       ? field.bits
		       : 0;
}

/* The number that a file starts with, or 0. A second may follow a colon. */
static uint64_t read_number(const struct kernel *kernel, const char *file, uint64_t *second)
{
	AUTO(text_release) struct text line = { 0 };
	if (!host_read_line(&line, kernel->sys, PMU_DEVICES "/" INTEL_PT_PMU "/%s", file))
		return 0;
	char *end;
	uint64_t first = strtoull(line.data, &end, 10);
	if (second && *end == ':')
		*second = strtoull(end + 1, NULL, 10);
	return first;
}

static void describe_hardware(struct trace_plan *trace, const struct event_spec *spec,
			      const struct kernel *kernel)
{
	struct pt_info *info = &trace->info;
	*info = (struct pt_info){ .pmu_type = spec->attr.type,
				  .tsc_mask = mask_of(kernel, "tsc"),
				  .noretcomp_mask = mask_of(kernel, "noretcomp"),
				  .mtc_mask = mask_of(kernel, "mtc"),
				  .mtc_period_mask = mask_of(kernel, "mtc_period"),
				  .cyc_mask = mask_of(kernel, "cyc"),
				  .max_nonturbo_ratio = read_number(kernel, "max_nonturbo_ratio", NULL),
				  .filter = spec->filter,
				  .has_event_trace = read_number(kernel, "caps/event_trace", NULL) };
	info->tsc_per_crystal_numerator =
		read_number(kernel, "tsc_art_ratio", &info->tsc_per_crystal_denominator);
	uint64_t period =
		pmu_field_value((struct pmu_field){ .bits = mask_of(kernel, "psb_period") }, spec->attr);
	trace->sync_distance = SHORTEST_SYNC_DISTANCE << MIN(period, 15);
}

/* In that mode the guests have the hardware to themselves. */
static bool do_guests_trace_themselves(const struct kernel *kernel)
{
	AUTO(text_release) struct text mode = { 0 };
	return host_read_line(&mode, kernel->sys, "module/kvm_intel/parameters/pt_mode") &&
	       !strcmp(mode.data, "1");
}

bool trace_plan_has_times(const struct plan *plan)
{
	return plan->events.items[plan->trace.event].attr.config & plan->trace.info.tsc_mask;
}

struct wick_error *trace_plan_make(struct plan *plan, const struct record_options *options)
{
	TRY(find_event(plan));
	struct trace_plan *trace = &plan->trace;
	if (!trace->is_on)
		return NULL;
	put_group_first(plan);
	struct event_spec *spec = &plan->events.items[trace->event];
	describe_hardware(trace, spec, options->kernel);
	trace->info.is_snapshot = options->snapshots.is_on;
	trace->info.is_per_cpu = !options->per_thread;
	/* A CPU's trace does not say which thread it is of. */
	if (!options->per_thread && trace_plan_has_times(plan) && options->sideband.switches != CHOICE_NO)
		trace->info.switches = plan->kind == TARGET_CPUS ? SWITCHES_OF_CPUS : SWITCHES_OF_TASKS;
	if (do_guests_trace_themselves(options->kernel))
		spec->attr.flags |= ATTR_EXCLUDE_GUEST;
	return NULL;
}

static void set_size(struct plan *plan, size_t size)
{
	plan->trace.buffer_size = size;
	plan->events.items[plan->trace.event].attr.aux_watermark =
		plan->trace.info.is_snapshot ? 0 : (uint32_t)(size / 4);
}

static struct wick_error *choose_size(struct plan *plan, const struct record_options *options)
{
	size_t size = options->ring_sizes.trace, snapshot = options->snapshots.size;
	if (!size)
		size = snapshot ? ring_size_for(snapshot) : DEFAULT_BUFFER_SIZE;
	if (snapshot > size)
		return error_new(
			"a snapshot of %zu bytes does not fit in the trace's buffer of %zu; raise it with -m ,SIZE",
			snapshot, size);
	if (!options->snapshots.is_on && size < SMALLEST_DRAINED_SIZE)
		return error_new("the trace's buffer must have at least 8 KiB; raise it with -m ,SIZE");
	set_size(plan, size);
	return NULL;
}

static void warn(const struct plan *plan, const struct record_options *options)
{
	const struct trace_plan *trace = &plan->trace;
	const struct notifier *notifier = &options->notifier;
	size_t snapshot = options->snapshots.size ? options->snapshots.size : trace->buffer_size;
	if (options->snapshots.is_on && snapshot < 2 * trace->sync_distance)
		notify(notifier,
		       "decoding can start only every %zu bytes, so little of a snapshot of %zu is of use; make it larger, or lower psb_period",
		       trace->sync_distance, snapshot);
	if (trace->info.is_per_cpu && !trace->info.switches &&
	    !(plan->events.items[trace->event].attr.flags & ATTR_EXCLUDE_USER))
		notify(notifier,
		       "with %s, the trace of a CPU cannot be shared out among its threads; use --per-thread for more than one",
		       trace_plan_has_times(plan) ? "--no-switch-events" : "tsc=0");
	bool has_chains = false;
	vec_each(role, &plan->roles)
		has_chains |= role->call_graph.method != CALL_GRAPH_NONE;
	if (options->call_graph.method != CALL_GRAPH_NONE && !has_chains)
		notify(notifier,
		       "a trace has no samples to hold call chains; --itrace=ig makes both when it is read");
}

/*
 * The kernel lets the CPU reload a counter only for a fixed period, and otherwise does so only now and then.
 */
static void warn_of_frequencies(const struct plan *plan, const struct notifier *notifier)
{
	vec_each(spec, &plan->events)
		if (event_outputs_to_trace(spec) && spec->attr.flags & ATTR_FREQ)
			notify(notifier,
			       "%s has a frequency, so few of its samples will reach the trace, and none with its period; give -c or the term period=",
			       spec->name);
}

struct wick_error *trace_plan_complete(struct plan *plan, const struct record_options *options)
{
	if (!plan->trace.is_on)
		return NULL;
	TRY(choose_size(plan, options));
	warn(plan, options);
	warn_of_frequencies(plan, &options->notifier);
	return NULL;
}

bool trace_plan_shrink(struct plan *plan, const struct record_options *options)
{
	if (options->ring_sizes.trace || options->snapshots.size ||
	    plan->trace.buffer_size <= MODEST_BUFFER_SIZE)
		return false;
	set_size(plan, plan->trace.buffer_size / 2);
	return true;
}
