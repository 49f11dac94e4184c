#include "event/vendor_events.h"

#include "event/pmu_events.h"
#include "event/terms.h"
#include "event/unknown.h"

static struct wick_error *add_encoded(struct lookup *lookup, const struct phrase *phrase,
				      struct vendor_event event)
{
	struct event_attr attr = event.attr;
	attr.period = 0;
	attr.flags &= ~ATTR_FREQ;
	TRY(lookup_add(lookup, phrase, pmu_set_find_for(&lookup->pmus, &attr), attr));
	struct event_spec *spec = &vec_last(&lookup->drafts)->spec;
	spec->states_levels = attr.flags & (ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL);
	if (event.attr.period) {
		spec->terms.given = spec->terms.weak =
			event.attr.flags & ATTR_FREQ ? TERM_FREQUENCY : TERM_PERIOD;
		spec->terms.period = spec->terms.frequency = event.attr.period;
	}
	if (event.cpu >= 0) {
		spec->states_cpus = true;
		spec->cpus.len = 0;
		TRY_ALLOC(vec_push(&spec->cpus, event.cpu));
	}
	return NULL;
}

struct wick_error *vendor_events_add(struct lookup *lookup, struct phrase *phrase)
{
	struct vendor *vendor = &lookup->vendor;
	if (!vendor_load(vendor))
		return NULL;
	if (phrase->modifiers.text && !phrase->has_terms &&
	    vendor_has_variant(vendor, phrase->head.text, phrase->modifiers.text)) {
		phrase->head = phrase->whole;
		phrase->modifiers = (struct word){ 0 };
	}
	struct vendor_event event;
	struct wick_error *error = vendor_encode(vendor, phrase->head.text, true, &event);
	if (error)
		return unknown_advise(lookup, phrase->head, error);
	if (!event.is_known)
		return NULL;
	struct pmu *pmu = pmu_set_find_for(&lookup->pmus, &event.attr);
	if (pmu && phrase->has_terms)
		return pmu_events_add(lookup, phrase, pmu, phrase->head);
	/* The library leaves out guests unless told otherwise, which no other event does. */
	if (!strcasestr(phrase->head.text, ":mh"))
		event.attr.flags &= ~ATTR_EXCLUDE_GUEST;
	TRY(add_encoded(lookup, phrase, event));
	return terms_apply(lookup, phrase);
}

struct wick_error *vendor_events_add_verbatim(struct lookup *lookup, const struct phrase *phrase)
{
	if (!vendor_load(&lookup->vendor))
		return vendor_absence(&lookup->vendor);
	TRY(lookup_load_pmus(lookup));
	struct vendor_event event;
	struct wick_error *error = vendor_encode(&lookup->vendor, phrase->whole.text, false, &event);
	if (!error && !event.is_known)
		error = error_new("libpfm4 knows no event '%s' on this machine", phrase->whole.text);
	return error ? unknown_advise(lookup, phrase->whole, error) : add_encoded(lookup, phrase, event);
}
