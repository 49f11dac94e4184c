#include "event/terms.h"

#include <inttypes.h>

#include "kernel/host.h"

enum term_id {
	ID_CONFIG, /* one for each word */
	ID_NAME = CONFIG_WORDS,
	ID_PERIOD,
	ID_FREQUENCY,
	ID_TIME,
	ID_CALL_GRAPH,
	ID_STACK_SIZE,
	ID_MAX_STACK,
	ID_BRANCHES,
	ID_INHERIT,
	ID_NO_INHERIT,
	ID_OVERWRITE,
	ID_NO_OVERWRITE,
	ID_PER_CORE,
	ID_CPU,
	ID_AUX_OUTPUT,
	ID_REFUSED,
};

static const struct common_term {
	const char *name;
	enum term_id id;
	uint64_t maximum; /* 0 for a term that takes text */
	unsigned gives;
	const char *refusal;
} common_terms[] = {
	{ "config", ID_CONFIG, UINT64_MAX },
	{ "config1", ID_CONFIG + 1, UINT64_MAX },
	{ "config2", ID_CONFIG + 2, UINT64_MAX },
	{ "config3", ID_CONFIG + 3, UINT64_MAX },
	{ "config4", ID_CONFIG + 4, UINT64_MAX },
	{ "name", ID_NAME },
	{ "period", ID_PERIOD, INT64_MAX, TERM_PERIOD },
	{ "freq", ID_FREQUENCY, INT64_MAX, TERM_FREQUENCY },
	{ "time", ID_TIME, 1, TERM_TIME },
	{ "call-graph", ID_CALL_GRAPH },
	{ "stack-size", ID_STACK_SIZE, UINT16_MAX, TERM_STACK_SIZE },
	{ "max-stack", ID_MAX_STACK, UINT16_MAX, TERM_MAX_STACK },
	{ "branch_type", ID_BRANCHES },
	{ "inherit", ID_INHERIT, 1, TERM_INHERIT },
	{ "no-inherit", ID_NO_INHERIT, 1, TERM_INHERIT },
	{ "overwrite", ID_OVERWRITE, 1, TERM_OVERWRITE },
	{ "no-overwrite", ID_NO_OVERWRITE, 1, TERM_OVERWRITE },
	{ "percore", ID_PER_CORE, 1 },
	{ "cpu", ID_CPU },
	{ "aux-output", ID_AUX_OUTPUT, 1 },
	{ "aux-action", ID_REFUSED, .refusal = "does not pause or resume a trace" },
	{ "aux-sample-size", ID_REFUSED, .refusal = "puts no pieces of a trace in samples" },
	{ "metric-id", ID_REFUSED, .refusal = "has no metrics" },
	{ "nr", ID_REFUSED, .refusal = "has no trace command" },
	{ "ratio-to-prev", ID_REFUSED,
	  .refusal = "does not set up auto counter reload; give acr_mask= and period=" },
};

static const struct common_term *find_common(const char *name)
{
	for (size_t i = 0; i < ARRAY_LEN(common_terms); i++)
		if (!strcmp(name, common_terms[i].name))
			return &common_terms[i];
	return NULL;
}

bool term_is_common(const char *name)
{
	return *name == '@' || find_common(name);
}

void terms_offer_common(struct speller *speller)
{
	for (size_t i = 0; i < ARRAY_LEN(common_terms); i++)
		if (!common_terms[i].refusal)
			speller_offer(speller, common_terms[i].name);
}

struct wick_error *term_read_number(const struct sentence *sentence, const struct event_setting *term,
				    uint64_t maximum, uint64_t *number)
{
	*number = 1;
	if (term->value.text && !parse_uint(term->value.text, number))
		return sentence_blame(
			sentence, term->value,
			error_new("%s takes a number, in decimal or after 0x", term->name.text));
	if (*number <= maximum)
		return NULL;
	return sentence_blame(
		sentence, term->value,
		error_new("%s is at most %" PRIu64 " (%#" PRIx64 ")", term->name.text, maximum, maximum));
}

/* The value is a CPU, a range of them, or a PMU that stands for its own. Each such term adds to the rest. */
static struct wick_error *add_cpus(struct lookup *lookup, struct event_spec *spec, const char *value)
{
	AUTO(vec_drop) struct number_list online = { 0 };
	TRY(host_online_cpus(lookup->scope->kernel, &online));
	TRY(lookup_load_pmus(lookup));
	if (!spec->states_cpus)
		spec->cpus.len = 0;
	spec->states_cpus = true;
	const struct pmu *pmu = pmu_set_find(&lookup->pmus, value);
	if (pmu) {
		vec_each(cpu, pmu->cpus.len ? &pmu->cpus : &online)
			TRY_ALLOC(vec_push(&spec->cpus, *cpu));
		number_list_sort(&spec->cpus);
		return NULL;
	}
	TRY(number_list_parse_cpus(&spec->cpus, value));
	vec_each(cpu, &spec->cpus)
		if (!number_list_has(&online, *cpu))
			return error_new("CPU %d is not online", *cpu);
	return NULL;
}

static struct wick_error *set_text(struct lookup *lookup, enum term_id id, const char *value)
{
	struct event_spec *spec = &vec_last(&lookup->drafts)->spec;
	if (id == ID_CPU)
		return add_cpus(lookup, spec, value);
	spec->states_name |= id == ID_NAME;
	return event_spec_set(id == ID_NAME	    ? &spec->name
			      : id == ID_CALL_GRAPH ? &spec->terms.call_graph
						    : &spec->terms.branches,
			      value);
}

static void set_number(struct event_spec *spec, enum term_id id, uint64_t number)
{
	struct event_terms *terms = &spec->terms;
	if (id < ID_NAME)
		*config_word(&spec->attr, id - ID_CONFIG) = number;
	else if (id == ID_PERIOD)
		terms->period = number;
	else if (id == ID_FREQUENCY)
		terms->frequency = number;
	else if (id == ID_TIME)
		terms->time = number;
	else if (id == ID_STACK_SIZE)
		terms->stack_size = (uint32_t)number;
	else if (id == ID_MAX_STACK)
		terms->max_stack = (uint32_t)number;
	else if (id == ID_INHERIT || id == ID_NO_INHERIT)
		terms->inherit = number == (id == ID_INHERIT);
	else if (id == ID_OVERWRITE || id == ID_NO_OVERWRITE)
		terms->overwrite = number == (id == ID_OVERWRITE);
	else if (id == ID_AUX_OUTPUT)
		spec->attr.flags = (spec->attr.flags & ~ATTR_AUX_OUTPUT) | (number ? ATTR_AUX_OUTPUT : 0);
	else
		terms->per_core = number;
}

/* Of period= and freq=, the later holds. What the user says is never replaced by a weak term. */
static bool claim(struct event_terms *terms, unsigned gives, bool is_weak)
{
	const unsigned rate = TERM_PERIOD | TERM_FREQUENCY, rivals = gives & rate ? rate : gives;
	if (is_weak && terms->given & ~terms->weak & rivals)
		return false;
	terms->given = (terms->given & ~rivals) | gives;
	terms->weak = (terms->weak & ~rivals) | (is_weak ? gives : 0);
	return true;
}

struct wick_error *term_apply_common(struct lookup *lookup, const struct sentence *sentence,
				     const struct event_setting *term, bool is_weak)
{
	const char *name = term->name.text;
	const struct common_term *common = find_common(name);
	if (!common || common->refusal)
		return sentence_blame(sentence, term->name,
				      error_new("the term %s is not supported, as perfwick %s", name,
						common ? common->refusal : "does not set up CoreSight"));
	if (common->maximum) {
		struct event_spec *spec = &vec_last(&lookup->drafts)->spec;
		uint64_t number;
		TRY(term_read_number(sentence, term, common->maximum, &number));
		if (claim(&spec->terms, common->gives, is_weak))
			set_number(spec, common->id, number);
		return NULL;
	}
	if (!term->value.text)
		return sentence_blame(sentence, term->name, error_new("%s needs a value, after '='", name));
	struct wick_error *error = set_text(lookup, common->id, term->value.text);
	return error ? sentence_blame(sentence, term->value, error) : NULL;
}

struct wick_error *terms_apply(struct lookup *lookup, const struct phrase *phrase)
{
	vec_each(term, &phrase->terms) {
		struct speller speller = { term->name.text };
		if (!term_is_common(speller.typed)) {
			terms_offer_common(&speller);
			struct wick_error *error = error_new("unknown term '%s'", speller.typed);
			return lookup_blame(
				lookup, term->name,
				speller_advise(&speller, error,
					       "the usual ones are name, period, freq and call-graph"));
		}
		TRY(term_apply_common(lookup, &lookup->sentence, term, false));
	}
	return NULL;
}
