#include "kernel/refusal.h"

#include <inttypes.h>
#include <linux/hw_breakpoint.h>

#include "base/file.h"
#include "kernel/host.h"
#include "kernel/pmu.h"
#include "trace/layout.h"

#define LEVEL_FLAGS                                                                                          \
	(ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV | ATTR_EXCLUDE_IDLE | ATTR_EXCLUDE_HOST | \
	 ATTR_EXCLUDE_GUEST)

static const char *find_breakpoint_fault(const struct event_attr *attr, int code)
{
	uint64_t address = attr->config1, length = attr->config2;
	if (code == ENOSPC)
		return "the CPU's breakpoint registers are all in use; most have four, and debuggers take some";
	if (attr->bp_type & HW_BREAKPOINT_X && attr->bp_type != HW_BREAKPOINT_X)
		return "a breakpoint is either for execution (x) or for data (r, w)";
	if (address >> 63 && attr->flags & ATTR_EXCLUDE_KERNEL)
		return "the address is the kernel's, and the event leaves the kernel out or lacks the privilege";
	if (attr->bp_type == HW_BREAKPOINT_X)
		return "this CPU cannot break on an instruction with that address and length; leave the length out";
	if (length > 8 || length & (length - 1))
		return "this CPU cannot watch that many bytes; 1, 2, 4 and 8 work everywhere";
	if (length && address % length)
		return "the address must be a multiple of the length, which is 4 unless given as in mem:ADDR/1";
	return attr->bp_type == HW_BREAKPOINT_R ? "this CPU cannot watch for reads alone; use rw" : NULL;
}

static const char *find_group_fault(const struct refusal *refusal)
{
	if (refusal->spec->attr.flags & (ATTR_PINNED | ATTR_EXCLUSIVE))
		return "only a group's leader can be pinned (D) or exclusive (e)";
	if ((refusal->spec->attr.flags ^ refusal->leader->attr.flags) & ATTR_INHERIT)
		return "a group's events follow children all or none; give each the same inherit term";
	if (refusal->code == E2BIG)
		return "its group has more events than the kernel can read at once";
	if (group_samples_into_trace(refusal->leader))
		return "its group needs more counters than the CPU has free, or the kernel is older than 5.4, which brought "
		       "aux-output; such a group is not split even if weak, since its members need the trace";
	return "its group needs more counters than the CPU has free; make it smaller, or weak as in {...}:W";
}

static const char *find_precision_fault(const struct refusal *refusal)
{
	const struct event_spec *spec = refusal->spec;
	AUTO(text_release) struct text line = { 0 };
	uint64_t highest = 3;
	if (spec->pmu &&
	    host_read_line(&line, refusal->kernel->sys, PMU_DEVICES "/%s/caps/max_precise", spec->pmu) &&
	    parse_uint(line.data, &highest) && !highest)
		return "this CPU takes no precise samples, as is usual in a virtual machine; leave out the p";
	if (attr_precision(&spec->attr) > highest)
		return "this CPU is not that precise; P asks for the most that it offers";
	return spec->attr.period
		       ? "this CPU cannot sample that event so precisely; P asks for the most that it offers"
		       : "p is for sampling, and this CPU refuses it for counting";
}

static bool is_for_cores(const struct event_spec *spec)
{
	uint32_t type = spec->attr.type;
	return type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE || type == PERF_TYPE_RAW;
}

static const char *find_sampling_fault(const struct refusal *refusal)
{
	const struct event_spec *spec = refusal->spec;
	const struct event_attr *attr = &spec->attr;
	uint64_t most = (uint64_t)host_setting(refusal->kernel, "perf_event_max_sample_rate", INT64_MAX);
	if (attr->flags & ATTR_FREQ && attr->period > most)
		return "its frequency is above kernel.perf_event_max_sample_rate";
	if (spec->is_uncore || (spec->pmu && !strcmp(spec->pmu, "msr")))
		return "its PMU only counts, and takes no samples; use perfwick stat";
	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		return "it cannot sample branch stacks of that kind; those need a hardware event and a CPU that keeps them";
	if (attr->sample_type & PERF_SAMPLE_READ && attr->flags & ATTR_INHERIT && refusal->code == EINVAL)
		return "before Linux 6.12, samples that hold counts (S) cannot follow children; add --no-inherit";
	return refusal->code == EOPNOTSUPP && is_for_cores(spec) && !attr_precision(attr)
		       ? "the counters here raise no interrupts, so they can only count; cpu-clock works everywhere"
		       : NULL;
}

static const char *find_trace_fault(const struct refusal *refusal)
{
	const uint64_t traces_branches = BIT(13);
	if (refusal->code == EBUSY)
		return "another program is tracing there, or uses branch records (LBR, BTS), which exclude Intel PT on some CPUs";
	if (refusal->code != EINVAL || refusal->fits_alone)
		return NULL;
	if (!(refusal->spec->attr.config & traces_branches))
		return "some CPUs, such as Broadwell, always trace branches; leave out branch=0";
	return "this CPU or kernel lacks something that its terms or modifiers ask for; intel_pt// alone works on all";
}

const char *refusal_find_fault(const struct refusal *refusal)
{
	const struct event_spec *spec = refusal->spec;
	int code = refusal->code;
	bool is_invalid = code == EINVAL || code == EOPNOTSUPP;
	if (spec->attr.type == PERF_TYPE_BREAKPOINT && !refusal->fits_alone &&
	    (is_invalid || code == ENOSPC)) {
		const char *fault = find_breakpoint_fault(&spec->attr, code);
		if (fault)
			return fault;
	}
	if (refusal->fits_without_trace)
		return "this CPU cannot send PEBS samples to a trace, which only some with Atom cores can; the kernel logs "
		       "PEBS-via-PT at boot where it works. Without aux-output they are recorded beside the trace";
	if (event_is_intel_pt(spec) && find_trace_fault(refusal))
		return find_trace_fault(refusal);
	if (refusal->fits_alone)
		return code == ENOSPC ? find_breakpoint_fault(&spec->attr, code) : find_group_fault(refusal);
	if (code == EOVERFLOW)
		return "the call chain would be longer than kernel.perf_event_max_stack allows";
	if (code == ENODATA)
		return "this CPU needs a helper to lead its group, as in {mem-loads-aux,mem-loads}";
	if (code == EBUSY)
		return "another program has its PMU to itself";
	if (code == E2BIG && (spec->attr.config3 || spec->attr.config4))
		return "this kernel is too old for config3 or config4";
	if (!is_invalid)
		return NULL;
	const char *fault = spec->attr.period ? find_sampling_fault(refusal) : NULL;
	if (fault)
		return fault;
	if (attr_precision(&spec->attr) && spec->attr.type != PERF_TYPE_SOFTWARE)
		return find_precision_fault(refusal);
	if (spec->attr.flags & LEVEL_FLAGS && (spec->is_uncore || (spec->pmu && !strcmp(spec->pmu, "msr"))))
		return spec->states_levels || spec->is_uncore
			       ? "its PMU counts everything alike; leave out the modifiers"
			       : "its PMU cannot leave out the kernel, and counting that needs root or CAP_PERFMON";
	return NULL;
}

static struct wick_error *explain_lack(const struct refusal *refusal)
{
	const struct event_spec *spec = refusal->spec;
	const char *verb = spec->attr.period ? "sample" : "count";
	if (spec->pmu && !strcmp(spec->pmu, "tool"))
		return error_new("%s is no counter, and only perfwick stat measures it", spec->name);
	AUTO(pmu_set_release) struct pmu_set pmus = { 0 };
	TRY(pmu_set_load(&pmus, refusal->kernel));
	if (is_for_cores(spec) && !pmus.cores)
		return error_new(
			"this machine cannot %s %s, as it shows no hardware counters; cpu-clock works everywhere",
			verb, spec->name);
	return error_new("this machine cannot %s %s; perfwick list shows what it has", verb, spec->name);
}

struct wick_error *refusal_explain(const struct refusal *refusal)
{
	const char *fault = refusal_find_fault(refusal), *name = refusal->spec->name;
	if (refusal_is_denial(refusal))
		return refusal_explain_denial(refusal);
	if (fault && refusal->code == EOVERFLOW)
		return error_new(
			"cannot open %s: %s; use --call-graph live, or sudo sysctl kernel.perf_event_max_stack=%u",
			name, fault, refusal->spec->attr.sample_max_stack);
	if (fault)
		return error_new("cannot open %s: %s", name, fault);
	if (refusal_is_lack(refusal))
		return explain_lack(refusal);
	return error_from_errno(refusal->code, "cannot open %s", name);
}

static void add_field_names(const struct text *format, struct text *names)
{
	struct cursor lines = cursor_over(format->data, format->len, false), declaration, name;
	while (trace_next_own_field(&lines, &declaration, &name))
		text_format(names, "%s%.*s", names->len ? ", " : "", (int)cursor_left(&name), name.pos);
}

/* Whether each part of an address filter is a range with a size, and not a place to start or stop. */
static bool has_only_ranges(const char *filter)
{
	for (const char *rule = filter; *rule; rule += *rule == ',') {
		const char *size = rule + strcspn(rule, "/@,");
		if (starts_with(rule, "start") || *size != '/' || !strtoull(size + 1, NULL, 16))
			return false;
		rule = strchrnul(rule, ',');
	}
	return true;
}

static struct wick_error *explain_address_filter(const struct event_spec *spec, int code)
{
	const char *fault = NULL;
	if (code == EOPNOTSUPP && !has_only_ranges(spec->filter))
		fault = "Intel PT has only ranges; use filter or tracestop in place of start or stop";
	else if (code == EOPNOTSUPP && strchr(spec->filter, '@'))
		fault = "a filter in a file follows processes, so it needs a command, -p or -t, and not -a or a cgroup";
	return fault ? error_new("the kernel refuses the address filter '%s': %s", spec->filter, fault)
		     : error_from_errno(code, "the kernel refuses the address filter '%s'", spec->filter);
}

struct wick_error *refusal_explain_filter(const struct kernel *kernel, const struct event_spec *spec,
					  int code)
{
	if (event_is_intel_pt(spec))
		return explain_address_filter(spec, code);
	AUTO(tracefs_release) struct tracefs tracefs = { 0 };
	AUTO(text_release) struct text name = { 0 }, format = { 0 }, fields = { 0 };
	struct wick_error *error = tracefs_open(&tracefs, kernel);
	error = error ? error : tracefs_name(&tracefs, spec->attr.config, spec->name, &name);
	error = error ? error : tracefs_read(&tracefs, text_string(&name), "format", &format);
	if (!error)
		add_field_names(&format, &fields);
	error_free(error);
	if (code != EINVAL || !fields.len)
		return error_from_errno(code, "the kernel refuses the filter '%s' for %s", spec->filter,
					spec->name);
	return error_new("the kernel refuses the filter '%s' for %s, whose fields are common_pid, %s",
			 spec->filter, spec->name, text_string(&fields));
}
