#include "event/kernel_events.h"

#include <linux/hw_breakpoint.h>

#include "event/pmu_events.h"
#include "event/terms.h"
#include "kernel/tracefs.h"

#ifdef __aarch64__
#define INSTRUCTION_LENGTH 4
#else
#define INSTRUCTION_LENGTH sizeof(long)
#endif

struct wick_error *numeric_events_add(struct lookup *lookup, const struct phrase *phrase)
{
	struct word before, after;
	uint64_t type = PERF_TYPE_RAW, config;
	TRY(sentence_split(&lookup->sentence, phrase->head, &before, &after));
	if (after.text ? !parse_uint(before.text, &type) || !parse_uint(after.text, &config)
		       : !raw_event_parse(before.text, &config))
		return NULL;
	if (type > UINT32_MAX)
		return lookup_mistake(lookup, before, "a type has only 32 bits");
	struct event_attr attr = { (uint32_t)type, .config = config };
	TRY(lookup_load_pmus(lookup));
	TRY(lookup_add(lookup, phrase, pmu_set_find_for(&lookup->pmus, &attr), attr));
	return terms_apply(lookup, phrase);
}

struct wick_error *tracepoints_add(struct lookup *lookup, const struct phrase *phrase)
{
	struct word system, event;
	TRY(sentence_split(&lookup->sentence, phrase->head, &system, &event));
	if (!event.text || strchr(event.text, ':'))
		return NULL;
	AUTO(tracefs_release) struct tracefs tracefs = { 0 };
	AUTO(string_list_release) struct string_list names = { 0 };
	TRY(tracefs_open(&tracefs, lookup->scope->kernel));
	TRY(tracefs_match(&tracefs, system.text, event.text, &names));
	vec_each(name, &names.strings) {
		struct event_attr attr = { PERF_TYPE_TRACEPOINT };
		TRY(tracefs_id(&tracefs, *name, &attr.config));
		TRY(lookup_add(lookup, phrase, NULL, attr));
		TRY(event_spec_set(&vec_last(&lookup->drafts)->spec.name, *name));
		lookup_sample_each(lookup);
		TRY(terms_apply(lookup, phrase));
	}
	return NULL;
}

static struct wick_error *read_access(const struct lookup *lookup, struct word access, uint32_t *type)
{
	for (const char *letter = access.text ? access.text : "rw"; *letter; letter++) {
		uint32_t bit = *letter == 'r'	? HW_BREAKPOINT_R
			       : *letter == 'w' ? HW_BREAKPOINT_W
						: HW_BREAKPOINT_X;
		if (*type & bit)
			return lookup_mistake(lookup, access, "the access %c is given twice", *letter);
		*type |= bit;
	}
	return NULL;
}

struct wick_error *breakpoint_add(struct lookup *lookup, const struct phrase *phrase)
{
	struct event_attr attr = { PERF_TYPE_BREAKPOINT };
	if (!parse_uint(phrase->head.text, &attr.config1))
		return lookup_mistake(lookup, phrase->head, "expected an address, such as 0x404020");
	if (phrase->detail.text && !parse_uint(phrase->detail.text, &attr.config2))
		return lookup_mistake(lookup, phrase->detail, "expected a length in bytes");
	TRY(read_access(lookup, phrase->access, &attr.bp_type));
	if (!attr.config2)
		attr.config2 = attr.bp_type == HW_BREAKPOINT_X ? INSTRUCTION_LENGTH : HW_BREAKPOINT_LEN_4;
	TRY(lookup_add(lookup, phrase, NULL, attr));
	/* perf's name for it ends where the length starts. */
	if (phrase->detail.text && !phrase->has_terms)
		*strchrnul(vec_last(&lookup->drafts)->spec.name, '/') = '\0';
	lookup_sample_each(lookup);
	return terms_apply(lookup, phrase);
}
