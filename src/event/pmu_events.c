#include "event/pmu_events.h"

#include <strings.h>

#include "event/intel_pt.h"
#include "event/terms.h"
#include "event/unknown.h"
#include "perfdata/event_names.h"

/* The latest draft, on its way to having its config words. */
struct encoding {
	struct lookup *lookup;
	const struct phrase *phrase;
	struct pmu *pmu;
	struct event_spec *spec;
	const char *event; /* the name that it has been given, if any */
};

bool raw_event_parse(const char *text, uint64_t *config)
{
	if (*text++ != 'r')
		return false;
	text += starts_with(text, "0x") ? 2 : 0;
	size_t digits = strspn(text, "0123456789abcdefABCDEF");
	if (!digits || digits > 16 || text[digits])
		return false;
	*config = strtoull(text, NULL, 16);
	return true;
}

static struct wick_error *set_field(const struct encoding *encoding, const struct sentence *sentence,
				    const struct event_setting *term)
{
	struct pmu_field field;
	uint64_t value;
	TRY(pmu_read_field(encoding->pmu, term->name.text, &field));
	if (!term->value.text && pmu_field_maximum(field) > 1)
		return sentence_blame(sentence, term->name,
				      error_new("%s needs a value, after '='", term->name.text));
	TRY(term_read_number(sentence, term, pmu_field_maximum(field), &value));
	/* Only this event has defaults, which a term must be able to turn off. */
	if (event_is_intel_pt(encoding->spec))
		pmu_field_replace(field, value, &encoding->spec->attr);
	else
		pmu_field_add(field, value, &encoding->spec->attr);
	return NULL;
}

static bool user_gives(const struct encoding *encoding, const char *field)
{
	vec_each(term, &encoding->phrase->terms)
		if (!strcmp(term->name.text, field) && term->value.text &&
		    !pmu_find_event(encoding->pmu, term->value.text))
			return true;
	return false;
}

static struct wick_error *apply_definition(const struct encoding *encoding, const char *definition)
{
	AUTO(sentence_release) struct sentence sentence = { definition };
	AUTO(vec_drop) struct event_settings terms = { 0 };
	TRY(sentence_parse_terms(&sentence, &terms));
	vec_each(term, &terms) {
		const char *name = term->name.text;
		if (user_gives(encoding, name))
			continue;
		if (term->value.text && !strcmp(term->value.text, "?"))
			return error_new("it needs a value for %s, as in %s/%s,%s=1/", name,
					 encoding->pmu->name, encoding->event, name);
		TRY(term_is_common(name) ? term_apply_common(encoding->lookup, &sentence, term, true)
					 : set_field(encoding, &sentence, term));
	}
	return NULL;
}

static struct wick_error *apply_named_event(struct encoding *encoding, struct word word)
{
	AUTO(pmu_event_release) struct pmu_event event = { 0 };
	TRY(pmu_read_event(encoding->pmu, encoding->event, &event));
	struct wick_error *error = apply_definition(encoding, event.terms.data);
	if (error)
		return lookup_blame(encoding->lookup, word,
				    error_wrap(error, "cannot use %s", encoding->event));
	encoding->spec->scale = event.scale;
	encoding->spec->is_snapshot = event.is_snapshot;
	return event.unit.len ? event_spec_set(&encoding->spec->unit, event.unit.data) : NULL;
}

static bool has_generic_event(const struct pmu *pmu, const char *name, struct event_attr *attr)
{
	return event_from_name(name, attr) &&
	       (attr->type == PERF_TYPE_SOFTWARE ? pmu->type == PERF_TYPE_SOFTWARE : pmu->is_core);
}

static struct wick_error *blame_unknown(const struct encoding *encoding, struct word word)
{
	const struct pmu *pmu = encoding->pmu;
	AUTO(string_list_release) struct string_list generic = { 0 };
	AUTO(text_release) struct text advice = { 0 };
	struct speller speller = { word.text };
	speller_offer_all(&speller, &pmu->fields);
	speller_offer_all(&speller, &pmu->events);
	terms_offer_common(&speller);
	TRY_ALLOC(event_add_generic_names(&generic));
	vec_each(name, &generic.strings)
		if (has_generic_event(pmu, *name, &(struct event_attr){ 0 }))
			speller_offer(&speller, *name);
	text_add_string(&advice, "its terms are ");
	vec_each(field, &pmu->fields.strings)
		text_format(&advice, "%s, ", *field);
	text_add_string(&advice, "config, name, period and the like");
	struct wick_error *error = error_new("%s has no term or event '%s'", pmu->name, word.text);
	return lookup_blame(encoding->lookup, word, speller_advise(&speller, error, text_string(&advice)));
}

/* Those that the PMU has no file for: generic ones, raw ones and the vendor's. */
static struct wick_error *apply_other_event(const struct encoding *encoding, struct word word)
{
	struct lookup *lookup = encoding->lookup;
	const struct pmu *pmu = encoding->pmu;
	struct event_attr *attr = &encoding->spec->attr, generic = { 0 };
	if (has_generic_event(pmu, word.text, &generic)) {
		attr->type = generic.type;
		attr->config = generic.config |
			       (pmu->is_core && lookup->pmus.cores > 1 ? (uint64_t)pmu->type << 32 : 0);
		return NULL;
	}
	if (raw_event_parse(word.text, &attr->config))
		return NULL;
	struct vendor_event event = { 0 };
	struct wick_error *error =
		vendor_load(&lookup->vendor) ? vendor_encode(&lookup->vendor, word.text, true, &event) : NULL;
	if (error)
		return unknown_advise(lookup, word, error);
	if (!event.is_known || pmu_set_find_for(&lookup->pmus, &event.attr) != pmu)
		return blame_unknown(encoding, word);
	attr->type = event.attr.type == PERF_TYPE_RAW ? pmu->type : event.attr.type;
	for (unsigned i = 0; i < CONFIG_WORDS; i++)
		*config_word(attr, i) |= *config_word(&event.attr, i);
	attr->flags |= event.attr.flags & (ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL | ATTR_PRECISE);
	return NULL;
}

/* The PMU's own definition comes before the kernel's generic event of the same name, as in perf. */
static struct wick_error *apply_event(struct encoding *encoding, struct word word)
{
	const char *own = pmu_find_event(encoding->pmu, word.text), *earlier = encoding->event;
	encoding->event = own ? own : word.text;
	TRY(own ? apply_named_event(encoding, word) : apply_other_event(encoding, word));
	return earlier ? lookup_mistake(encoding->lookup, word,
					"%s and %s are two events; name each by itself", earlier, word.text)
		       : NULL;
}

/* The event that the term names, as in cpu/cycles/ and cpu/event=cycles/, or an absent word. */
static struct word named_event(const struct pmu *pmu, const struct event_setting *term)
{
	const char *name = term->name.text, *value = term->value.text;
	if (value)
		return !strcasecmp(name, "event") && strchr("0123456789", *value) == NULL
			       ? term->value
			       : (struct word){ 0 };
	return term_is_common(name) || string_list_has(&pmu->fields, name) ? (struct word){ 0 } : term->name;
}

static struct wick_error *apply_field(const struct encoding *encoding, const struct event_setting *term)
{
	struct pmu_field field;
	if (!string_list_has(&encoding->pmu->fields, term->name.text))
		return blame_unknown(encoding, term->name);
	TRY(pmu_read_field(encoding->pmu, term->name.text, &field));
	if (encoding->spec->attr.type != encoding->pmu->type && !field.word)
		return lookup_mistake(encoding->lookup, term->name,
				      "%s is a generic event, which has no field %s; give event= and umask=",
				      encoding->event, term->name.text);
	return set_field(encoding, &encoding->lookup->sentence, term);
}

struct wick_error *pmu_events_add(struct lookup *lookup, const struct phrase *phrase, struct pmu *pmu,
				  struct word event)
{
	TRY(pmu_list(pmu));
	TRY(lookup_add(lookup, phrase, pmu, (struct event_attr){ pmu->type }));
	struct encoding encoding = { lookup, phrase, pmu, &vec_last(&lookup->drafts)->spec };
	encoding.spec->states_pmu = !event.text;
	bool traces = event_is_intel_pt(encoding.spec);
	if (traces)
		TRY(intel_pt_set_defaults(pmu, &encoding.spec->attr));
	/* Whole words are set first, wherever they stand, and fields are added to them. */
	vec_each(term, &phrase->terms)
		if (term_is_common(term->name.text))
			TRY(term_apply_common(lookup, &lookup->sentence, term, false));
	if (event.text)
		TRY(apply_event(&encoding, event));
	vec_each(term, &phrase->terms)
		if (named_event(pmu, term).text)
			TRY(apply_event(&encoding, named_event(pmu, term)));
	vec_each(term, &phrase->terms)
		if (!term_is_common(term->name.text) && !named_event(pmu, term).text)
			TRY(apply_field(&encoding, term));
	return traces ? intel_pt_check(lookup, phrase) : NULL;
}

/* A PMU that the terms do not suit is passed over, and *refusal becomes the first such error. */
static void try_pmu(struct lookup *lookup, const struct phrase *phrase, struct pmu *pmu, struct word event,
		    struct wick_error **refusal)
{
	size_t before = lookup->drafts.len;
	struct wick_error *error = pmu_events_add(lookup, phrase, pmu, event);
	if (error && lookup->drafts.len > before)
		event_spec_release(&lookup->drafts.items[--lookup->drafts.len].spec);
	*refusal = error_first(*refusal, error);
}

struct wick_error *pmu_events_add_by_pmu(struct lookup *lookup, const struct phrase *phrase)
{
	TRY(lookup_load_pmus(lookup));
	struct pmu *exact = pmu_set_find(&lookup->pmus, phrase->head.text);
	if (exact)
		return pmu_events_add(lookup, phrase, exact, (struct word){ 0 });
	size_t before = lookup->drafts.len;
	struct wick_error *refusal = NULL;
	vec_each(pmu, &lookup->pmus)
		if (pmu_matches(pmu, phrase->head.text) && lookup_considers(lookup, pmu))
			try_pmu(lookup, phrase, pmu, (struct word){ 0 }, &refusal);
	if (lookup->drafts.len == before)
		return refusal;
	error_free(refusal);
	return NULL;
}

struct wick_error *pmu_events_add_by_name(struct lookup *lookup, const struct phrase *phrase)
{
	struct event_attr generic = { 0 };
	bool is_generic = event_from_name(phrase->head.text, &generic);
	if (!is_generic || generic.type != PERF_TYPE_SOFTWARE)
		TRY(lookup_load_pmus(lookup));
	if (is_generic && (generic.type == PERF_TYPE_SOFTWARE || !lookup->pmus.cores)) {
		TRY(lookup_add(lookup, phrase, NULL, generic));
		return terms_apply(lookup, phrase);
	}
	vec_each(pmu, &lookup->pmus) {
		if ((is_generic && !pmu->is_core) || !lookup_considers(lookup, pmu))
			continue;
		TRY(pmu_list(pmu));
		if (is_generic || pmu_find_event(pmu, phrase->head.text))
			TRY(pmu_events_add(lookup, phrase, pmu, phrase->head));
	}
	return NULL;
}
