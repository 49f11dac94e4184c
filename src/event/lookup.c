#include "event/lookup.h"

#include "event/tool_events.h"

static const char *software_pmu_name(uint32_t type)
{
	switch (type) {
	case PERF_TYPE_SOFTWARE:
		return "software";
	case PERF_TYPE_TRACEPOINT:
		return "tracepoint";
	case PERF_TYPE_BREAKPOINT:
		return "breakpoint";
	case EVENT_TYPE_TOOL:
		return "tool";
	default:
		return NULL;
	}
}

struct wick_error *lookup_add(struct lookup *lookup, const struct phrase *phrase, const struct pmu *pmu,
			      struct event_attr attr)
{
	const char *pmu_name = pmu ? pmu->name : software_pmu_name(attr.type);
	struct draft draft = { { attr }, pmu, .needs_counter = pmu ? !pmu_is_software(pmu) : !pmu_name };
	TRY_ALLOC(vec_push(&lookup->drafts, draft));
	struct event_spec *spec = &vec_last(&lookup->drafts)->spec;
	TRY(event_spec_set(&spec->name, phrase->whole.text));
	if (pmu_name)
		TRY(event_spec_set(&spec->pmu, pmu_name));
	spec->is_uncore = pmu && pmu->is_uncore;
	if (pmu && (pmu->is_uncore || lookup->pmus.cores > 1))
		vec_each(cpu, &pmu->cpus)
			TRY_ALLOC(vec_push(&spec->cpus, *cpu));
	return NULL;
}

struct wick_error *lookup_load_pmus(struct lookup *lookup)
{
	return pmu_set_load(&lookup->pmus, lookup->scope->kernel);
}

bool lookup_considers(const struct lookup *lookup, const struct pmu *pmu)
{
	const struct event_scope *scope = lookup->scope;
	if (!scope->pmu_pattern || pmu_matches(pmu, scope->pmu_pattern))
		return true;
	return scope->pattern_is_for_cores &&
	       (!pmu->is_core || core_is_called(pmu->name, scope->pmu_pattern));
}

void lookup_sample_each(struct lookup *lookup)
{
	vec_last(&lookup->drafts)->spec.terms =
		(struct event_terms){ .given = TERM_PERIOD, .weak = TERM_PERIOD, .period = 1 };
}
