#include "event/unknown.h"

#include <stdio.h>

#include "base/spelling.h"
#include "kernel/tracefs.h"
#include "perfdata/event_names.h"

#define SEE_LIST "perfwick list shows what this machine has"

static struct wick_error *offer_events(struct lookup *lookup, struct speller *speller)
{
	AUTO(string_list_release) struct string_list generic = { 0 };
	TRY_ALLOC(event_add_generic_names(&generic));
	speller_offer_all(speller, &generic);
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
			snprintf(speller->nearest, sizeof(speller->nearest), "%s", *name);
}

struct wick_error *unknown_explain(struct lookup *lookup, const struct phrase *phrase)
{
	const char *name = phrase->head.text, *what = "event", *advice = SEE_LIST;
	struct speller speller = { name };
	TRY(lookup_load_pmus(lookup));
	if (strchr(name, ':')) {
		what = "tracepoint";
	} else if (phrase->has_terms) {
		what = "PMU or event";
		TRY(offer_pmus(lookup, &speller));
	}
	if (!strcmp(name, "cpu") && phrase->has_terms)
		advice = lookup->pmus.cores ? "here the cores have other names, which perfwick list shows"
					    : "this machine shows no hardware counters";
	if (!strchr(name, ':'))
		TRY(offer_events(lookup, &speller));
	if (!*speller.nearest)
		offer_tracepoints(lookup, &speller);
	if (strcmp(advice, SEE_LIST) != 0)
		*speller.nearest = '\0';
	struct wick_error *error = error_new("unknown %s '%s'", what, name);
	return lookup_blame(lookup, phrase->head, speller_advise(&speller, error, advice));
}
