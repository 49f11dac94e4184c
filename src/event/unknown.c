#include "event/unknown.h"

#include <ctype.h>

#include "base/spelling.h"
#include "event/intel_pt.h"
#include "event/tool_events.h"
#include "kernel/tracefs.h"
#include "perfdata/event_names.h"

static struct wick_error *offer_events(struct lookup *lookup, struct speller *speller)
{
	AUTO(string_list_release) struct string_list generic = { 0 };
	TRY_ALLOC(event_add_generic_names(&generic));
	speller_offer_all(speller, &generic);
	for (const struct tool_event_name *tool = tool_event_names; tool->name; tool++)
		speller_offer(speller, tool->name);
	vec_each(pmu, &lookup->pmus) {
		TRY(pmu_list(pmu));
		speller_offer_all(speller, &pmu->events);
	}
	return NULL;
}

static struct wick_error *offer_pmus(const struct lookup *lookup, struct speller *speller)
{
	vec_each(pmu, &lookup->pmus) {
		AUTO(heap_drop) char *stem = strndup(pmu->name, pmu_stem_length(pmu));
		TRY_ALLOC(stem);
		speller_offer(speller, stem);
		speller_offer(speller, pmu->name);
	}
	return NULL;
}

/* Also finds the system of a tracepoint that was typed without it, or with the wrong one. */
static void offer_tracepoints(const struct lookup *lookup, struct speller *speller)
{
	AUTO(tracefs_release) struct tracefs tracefs = { 0 };
	AUTO(string_list_release) struct string_list names = { 0 };
	struct wick_error *error = tracefs_open(&tracefs, lookup->scope->kernel);
	error_free(error ? error : tracefs_match(&tracefs, "*", "*", &names));
	const char *colon = strchr(speller->typed, ':'), *event = colon ? colon + 1 : speller->typed;
	speller_offer_all(speller, &names);
	vec_each(name, &names.strings)
		if (!*speller->nearest && !strcmp(strchr(*name, ':') + 1, event))
			speller_insist(speller, *name);
}

/* perf's tables spell INST_RETIRED:ANY as inst_retired.any, and the user may have either in mind. */
static struct wick_error *offer_vendor_name(void *context, const struct vendor_entry *entry)
{
	struct speller *speller = context;
	AUTO(text_release) struct text name = { 0 };
	if (strstr(speller->typed, "::"))
		text_format(&name, "%s::", entry->pmu);
	text_add_string(&name, entry->name);
	for (size_t i = 0; i < name.len && !strchr(speller->typed, ':'); i++)
		name.data[i] = (char)(name.data[i] == ':' ? '.' : tolower((unsigned char)name.data[i]));
	speller_offer(speller, text_string(&name));
	return NULL;
}

struct wick_error *unknown_advise(struct lookup *lookup, struct word name, struct wick_error *error)
{
	struct speller speller = { name.text };
	error_free(vendor_visit(&lookup->vendor, offer_vendor_name, &speller));
	/* An event that needs a unit mask is its own nearest name. */
	if (!speller.distance)
		*speller.nearest = '\0';
	return lookup_blame(lookup, name,
			    speller_advise(&speller, error, "perfwick list pfm shows its names"));
}

static struct wick_error *offer_everything(struct lookup *lookup, const struct phrase *phrase,
					   struct speller *speller)
{
	if (phrase->has_terms)
		TRY(offer_pmus(lookup, speller));
	TRY(offer_events(lookup, speller));
	if (!*speller->nearest)
		offer_tracepoints(lookup, speller);
	if (!*speller->nearest && vendor_load(&lookup->vendor))
		TRY(vendor_visit(&lookup->vendor, offer_vendor_name, speller));
	return NULL;
}

struct wick_error *unknown_explain(struct lookup *lookup, const struct phrase *phrase)
{
	const char *name = phrase->head.text;
	const char *advice = "perfwick list shows what this machine has";
	struct speller speller = { name };
	TRY(lookup_load_pmus(lookup));
	if (!strcmp(name, INTEL_PT_PMU))
		return lookup_blame(
			lookup, phrase->head,
			pmu_set_find(&lookup->pmus, INTEL_PT_PMU)
				? error_new(INTEL_PT_PMU
					    " is a PMU, so it takes two slashes, as in intel_pt//u")
				: intel_pt_explain_absence(lookup->scope->kernel));
	if (phrase->has_terms && !strcmp(name, "cpu"))
		advice = lookup->pmus.cores ? "here the cores have other names, which perfwick list shows"
					    : "this machine shows no hardware counters";
	else
		TRY(offer_everything(lookup, phrase, &speller));
	if (strpbrk(name, "._") && !vendor_load(&lookup->vendor))
		advice = "if it is a vendor's name, install libpfm4";
	const char *what = strchr(name, ':') ? "tracepoint" : phrase->has_terms ? "PMU or event" : "event";
	return lookup_blame(lookup, phrase->head,
			    speller_advise(&speller, error_new("unknown %s '%s'", what, name), advice));
}
