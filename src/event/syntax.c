#include "event/syntax.h"

#include "event/aux_output.h"
#include "event/groups.h"
#include "event/intel_pt.h"
#include "event/kernel_events.h"
#include "event/modifiers.h"
#include "event/pmu_events.h"
#include "event/probes.h"
#include "event/tool_events.h"
#include "event/unknown.h"
#include "event/vendor_events.h"

typedef struct wick_error *event_finder(struct lookup *lookup, const struct phrase *phrase);

static void lookup_release(struct lookup *lookup)
{
	vec_each(draft, &lookup->drafts)
		event_spec_release(&draft->spec);
	vec_release(&lookup->drafts);
	pmu_set_release(&lookup->pmus);
	vendor_release(&lookup->vendor);
	sentence_release(&lookup->sentence);
}

static struct wick_error *add_by_pmu(struct lookup *lookup, const struct phrase *phrase)
{
	return phrase->has_terms ? pmu_events_add_by_pmu(lookup, phrase) : NULL;
}

/* The grammar leaves letters that are no modifiers in the name, as they might be a tracepoint's. */
static struct wick_error *blame_modifiers(struct lookup *lookup, const struct phrase *phrase)
{
	const char *colon = strrchr(phrase->head.text, ':');
	if (!colon)
		return NULL;
	size_t length = (size_t)(colon - phrase->head.text), before = lookup->drafts.len;
	struct phrase shorter = *phrase;
	shorter.head.length = length;
	TRY_ALLOC(shorter.head.text = arena_copy(&lookup->sentence.copies, phrase->head.text, length));
	TRY(pmu_events_add_by_name(lookup, &shorter));
	TRY(numeric_events_add(lookup, &shorter));
	error_free(tracepoints_add(lookup, &shorter));
	if (lookup->drafts.len == before)
		return NULL;
	struct word letters = { colon + 1, phrase->head.at + length + 1, strlen(colon + 1) };
	TRY(modifiers_apply(lookup, letters, before, false));
	return lookup_mistake(lookup, letters,
			      "modifiers come last and together, as in cycles/period=1000/up");
}

static struct wick_error *add_named(struct lookup *lookup, struct phrase *phrase)
{
	static event_finder *const finders[] = { add_by_pmu, pmu_events_add_by_name, numeric_events_add,
						 tool_events_add };
	size_t before = lookup->drafts.len;
	for (size_t i = 0; i < ARRAY_LEN(finders) && lookup->drafts.len == before; i++)
		TRY(finders[i](lookup, phrase));
	if (lookup->drafts.len > before)
		return NULL;
	struct wick_error *obstacle = tracepoints_add(lookup, phrase);
	if (lookup->drafts.len > before)
		return obstacle;
	struct wick_error *error = blame_modifiers(lookup, phrase);
	error = error ? error : vendor_events_add(lookup, phrase);
	if (error || lookup->drafts.len > before) {
		error_free(obstacle);
		return error;
	}
	if (obstacle)
		return lookup_blame(lookup, phrase->head, obstacle);
	return unknown_explain(lookup, phrase);
}

/* Marks the events that one name became on several PMUs. Those of cores get names that tell them apart. */
static struct wick_error *relate(struct lookup *lookup, size_t first, uint32_t origin)
{
	struct draft *drafts = lookup->drafts.items;
	bool are_several = drafts[first].pmu != vec_last(&lookup->drafts)->pmu;
	for (size_t i = first; i < lookup->drafts.len; i++) {
		struct event_spec *spec = &drafts[i].spec;
		spec->origin = are_several ? origin : 0;
		if (!are_several || !drafts[i].pmu->is_core)
			continue;
		AUTO(text_release) struct text name = { 0 };
		event_spec_add_qualified_name(spec, &name);
		TRY_ALLOC(!name.failed);
		spec->origin_name = MOVE(spec->name);
		spec->states_pmu = true;
		TRY(event_spec_set(&spec->name, text_string(&name)));
	}
	return NULL;
}

static struct wick_error *add_phrase(struct lookup *lookup, struct phrase *phrase,
				     const struct event_specs *earlier)
{
	size_t first = lookup->drafts.len;
	if (lookup->is_for_libpfm)
		return vendor_events_add_verbatim(lookup, phrase);
	if (phrase->kind == PHRASE_NAME)
		TRY(add_named(lookup, phrase));
	else if (phrase->kind == PHRASE_BREAKPOINT)
		TRY(breakpoint_add(lookup, phrase));
	else
		TRY(probes_add(lookup, phrase));
	TRY(modifiers_apply(lookup, phrase->modifiers, first, false));
	TRY(intel_pt_check_alone(lookup, phrase, earlier));
	return relate(lookup, first, (uint32_t)(earlier->len + first + 1));
}

static struct wick_error *read_list(struct lookup *lookup, struct event_specs *specs)
{
	TRY(sentence_parse(&lookup->sentence));
	vec_each(clause, &lookup->sentence.clauses) {
		size_t first = lookup->drafts.len;
		vec_each(phrase, &clause->phrases)
			TRY(add_phrase(lookup, phrase, specs));
		TRY(modifiers_apply(lookup, clause->modifiers, first, true));
		for (size_t i = first; i < lookup->drafts.len; i++)
			lookup->drafts.items[i].clause = clause;
	}
	TRY(groups_form(lookup, specs));
	aux_output_gather(specs);
	return NULL;
}

struct wick_error *event_specs_parse(struct event_specs *specs, const struct event_scope *scope,
				     const char *list)
{
	AUTO(lookup_release) struct lookup lookup = { scope, { list } };
	return read_list(&lookup, specs);
}

struct wick_error *event_specs_parse_pfm(struct event_specs *specs, const struct event_scope *scope,
					 const char *list)
{
	AUTO(lookup_release) struct lookup lookup = { scope, { list }, .is_for_libpfm = true };
	return read_list(&lookup, specs);
}

struct wick_error *event_specs_refuse_traces(const struct event_specs *specs)
{
	vec_each(spec, specs)
		if (event_is_intel_pt(spec) || event_outputs_to_trace(spec))
			return error_new("%s writes %s trace, which only perfwick record keeps", spec->name,
					 event_is_intel_pt(spec) ? "a" : "its samples into a");
	return NULL;
}

struct wick_error *event_specs_add_default(struct event_specs *specs, const struct event_scope *scope)
{
	size_t first = specs->len;
	TRY(event_specs_parse(specs, scope, "cycles:P"));
	for (size_t i = first; i < specs->len; i++)
		specs->items[i].is_default = true;
	return NULL;
}
