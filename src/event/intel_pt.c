#include "event/intel_pt.h"

#include <inttypes.h>

#include "kernel/host.h"

enum {
	USUAL_PERIOD = 3 /* an MTC packet every 8 ticks of the crystal, and a PSB every 16 KiB */
};

/* The terms that not every CPU has, with the files in caps/ that tell. */
static const struct gate {
	const char *term, *capability, *what;
	const char *values; /* a bitmap of those that are allowed, or NULL */
} gates[] = {
	{ "cyc", "psb_cyc", "count cycles in a trace" },
	{ "cyc_thresh", "psb_cyc", "count cycles in a trace", "cycle_thresholds" },
	{ "psb_period", "psb_cyc", "vary the distance between PSB packets", "psb_periods" },
	{ "mtc", "mtc", "write MTC packets" },
	{ "mtc_period", "mtc", "write MTC packets", "mtc_periods" },
	{ "ptw", "ptwrite", "trace PTWRITE" },
	{ "fup_on_ptw", "ptwrite", "trace PTWRITE" },
	{ "pwr_evt", "power_event_trace", "trace power events" },
	{ "event", "event_trace", "trace interrupts and the like as events" },
	{ "notnt", "tnt_disable", "leave out TNT packets" },
};

static uint64_t capability(const struct pmu *pmu, const char *name, uint64_t otherwise)
{
	return pmu_read_capability(pmu->folder, name, otherwise);
}

/* These two pass over a term that this kernel does not have. */
static struct wick_error *set_term(const struct pmu *pmu, const char *term, uint64_t value,
				   struct event_attr *attr)
{
	struct pmu_field field;
	if (!string_list_has(&pmu->fields, term))
		return NULL;
	TRY(pmu_read_field(pmu, term, &field));
	pmu_field_replace(field, value, attr);
	return NULL;
}

static struct wick_error *get_term(const struct draft *draft, const char *term, uint64_t *value)
{
	struct pmu_field field;
	*value = 0;
	if (!string_list_has(&draft->pmu->fields, term))
		return NULL;
	TRY(pmu_read_field(draft->pmu, term, &field));
	*value = pmu_field_value(field, draft->spec.attr);
	return NULL;
}

/* The longest that is no longer than usual, or else the shortest. */
static uint64_t choose_period(uint64_t allowed)
{
	uint64_t short_ones = allowed & (BIT(USUAL_PERIOD + 1) - 1);
	return (uint64_t)(short_ones ? 63 - __builtin_clzll(short_ones) : __builtin_ctzll(allowed));
}

struct wick_error *intel_pt_set_defaults(const struct pmu *pmu, struct event_attr *attr)
{
	TRY(set_term(pmu, "tsc", 1, attr));
	TRY(set_term(pmu, "pt", 1, attr));
	TRY(set_term(pmu, "branch", string_list_has(&pmu->fields, "pt"), attr));
	uint64_t mtc_periods = capability(pmu, "mtc", 1) ? capability(pmu, "mtc_periods", 0) : 0;
	if (!mtc_periods)
		return NULL;
	TRY(set_term(pmu, "mtc", 1, attr));
	TRY(set_term(pmu, "mtc_period", choose_period(mtc_periods), attr));
	/* Without MTC packets only a PSB tells the time, so they are made rarer only here. */
	uint64_t psb_periods = capability(pmu, "psb_cyc", 1) ? capability(pmu, "psb_periods", 0) : 0;
	return psb_periods ? set_term(pmu, "psb_period", choose_period(psb_periods), attr) : NULL;
}

/* Where the user set the term: by its name, or else through config=. */
static struct word find_place(const struct phrase *phrase, const char *name)
{
	struct word place = phrase->whole;
	vec_each(term, &phrase->terms) {
		struct word last = term->value.text ? term->value : term->name;
		if (!strcmp(term->name.text, name))
			place = (struct word){ name, term->name.at, last.at + last.length - term->name.at };
	}
	return place;
}

/* As in "0, 3-5, 9". */
static void add_values(struct text *out, uint64_t allowed)
{
	for (unsigned first = 0; first < 64; first++) {
		if (!(allowed & BIT(first)))
			continue;
		unsigned last = first;
		while (last < 63 && allowed & BIT(last + 1))
			last++;
		text_format(out, "%s%u", out->len ? ", " : "", first);
		if (last > first)
			text_format(out, "-%u", last);
		first = last;
	}
}

/* What sysfs does not tell is left to the kernel. */
static struct wick_error *check_gate(const struct draft *draft, const struct gate *gate)
{
	uint64_t value, has_mtc;
	TRY(get_term(draft, gate->term, &value));
	TRY(get_term(draft, "mtc", &has_mtc));
	if (value && !capability(draft->pmu, gate->capability, 1))
		return error_new("this CPU cannot %s, so leave out %s (caps/%s is 0)", gate->what, gate->term,
				 gate->capability);
	if (!gate->values)
		return NULL;
	/* 0 is always allowed, except as the period of MTC packets that are in use. */
	bool judges_zero = has_mtc && !strcmp(gate->term, "mtc_period");
	uint64_t allowed = capability(draft->pmu, gate->values, UINT64_MAX) | !judges_zero;
	if (value < 64 && allowed & BIT(value))
		return NULL;
	AUTO(text_release) struct text values = { 0 };
	add_values(&values, allowed);
	return error_new("%s cannot be %" PRIu64 " on this CPU, which allows %s", gate->term, value,
			 allowed ? text_string(&values) : "none");
}

static struct wick_error *find_known_bits(const struct pmu *pmu, uint64_t *bits)
{
	vec_each(name, &pmu->fields.strings) {
		struct pmu_field field;
		TRY(pmu_read_field(pmu, *name, &field));
		*bits |= field.word ? 0 : field.bits;
	}
	return NULL;
}

static struct wick_error *check_combination(struct lookup *lookup, const struct phrase *phrase)
{
	struct draft *draft = vec_last(&lookup->drafts);
	uint64_t known = 0, has_fup, has_ptw, passes_through;
	TRY(find_known_bits(draft->pmu, &known));
	if (draft->spec.attr.config & ~known)
		return lookup_mistake(lookup, find_place(phrase, "config"),
				      "the bits %#" PRIx64 " of config belong to no term of " INTEL_PT_PMU,
				      draft->spec.attr.config & ~known);
	TRY(get_term(draft, "fup_on_ptw", &has_fup));
	TRY(get_term(draft, "ptw", &has_ptw));
	if (has_fup && !has_ptw)
		return lookup_mistake(lookup, find_place(phrase, "fup_on_ptw"),
				      "fup_on_ptw adds an address to what ptw traces, so give ptw too");
	TRY(get_term(draft, "pt", &passes_through));
	if (passes_through || !string_list_has(&draft->pmu->fields, "pt"))
		return NULL;
	notify(&lookup->scope->notifier,
	       "using pt=1, without which the kernel refuses branch and ignores branch=0");
	return set_term(draft->pmu, "pt", 1, &draft->spec.attr);
}

struct wick_error *intel_pt_check(struct lookup *lookup, const struct phrase *phrase)
{
	for (const struct gate *gate = gates; gate < gates + ARRAY_LEN(gates); gate++) {
		struct wick_error *error = check_gate(vec_last(&lookup->drafts), gate);
		if (error)
			return lookup_blame(lookup, find_place(phrase, gate->term), error);
	}
	return check_combination(lookup, phrase);
}

struct wick_error *intel_pt_check_alone(struct lookup *lookup, const struct phrase *phrase,
					const struct event_specs *earlier)
{
	size_t count = 0;
	vec_each(draft, &lookup->drafts)
		count += event_is_intel_pt(&draft->spec);
	vec_each(spec, earlier)
		count += event_is_intel_pt(spec);
	return count > 1 ? lookup_mistake(lookup, phrase->whole,
					  "a CPU writes one trace at a time, so give one " INTEL_PT_PMU
					  " event with all the terms")
			 : NULL;
}

static const char *find_cause(const struct kernel *kernel)
{
	AUTO(text_release) struct text vendor = { 0 }, flags = { 0 };
	host_keyed_value(kernel, "cpuinfo", "vendor_id", &vendor);
	if (!host_keyed_value(kernel, "cpuinfo", "flags", &flags) && !vendor.len)
		return "/proc/cpuinfo shows no x86 CPU";
	if (strcmp(text_string(&vendor), "GenuineIntel") != 0)
		return "its CPU is not Intel's";
	if (has_word(text_string(&flags), INTEL_PT_PMU))
		return "the CPU has it, but sysfs does not show it: the kernel lacks CONFIG_PERF_EVENTS or "
		       "CONFIG_CPU_SUP_INTEL, the firmware was tracing at boot, or a container hides /sys";
	if (has_word(text_string(&flags), "hypervisor"))
		return "it is a virtual machine whose host does not pass it on (KVM does with kvm_intel.pt_mode=1)";
	return "its CPU is older than Broadwell and Goldmont, or has it turned off";
}

struct wick_error *intel_pt_explain_absence(const struct kernel *kernel)
{
	return error_new("this machine has no Intel PT: %s. Sample instead, with perfwick record -g; "
			 "a trace from another machine can be decoded here",
			 find_cause(kernel));
}
