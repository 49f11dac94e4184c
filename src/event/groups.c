#include "event/groups.h"

#include "kernel/host.h"

#define LEADERS_FLAGS (ATTR_PINNED | ATTR_EXCLUSIVE)

/* Where a draft goes: with those of the same clause and PMU, in the order in which they were typed. */
struct place {
	size_t clause; /* the index of its first draft */
	const char *pmu;
	size_t draft;
	bool must_lead;
};

struct places {
	struct place *items;
	size_t len, cap;
};

static const char *counter_name(const struct draft *draft)
{
	return draft->pmu ? draft->pmu->name : "cpu";
}

/*
 * An event that needs no counter goes with the first that does. The kernel lets Intel PT lead the events of
 * another PMU, so its group stays whole.
 */
static struct wick_error *place_clause(const struct lookup *lookup, size_t first, size_t end,
				       struct places *places)
{
	const struct draft *drafts = lookup->drafts.items;
	const char *host = "";
	for (size_t i = end; i-- > first;)
		host = drafts[i].needs_counter ? counter_name(&drafts[i]) : host;
	for (size_t i = first; i < end; i++) {
		bool chooses = drafts[i].needs_counter && !drafts[i].stays &&
			       !event_is_intel_pt(&drafts[first].spec);
		TRY_ALLOC(vec_push(places,
				   (struct place){ first, chooses ? counter_name(&drafts[i]) : host, i }));
	}
	return NULL;
}

static struct wick_error *find_places(const struct lookup *lookup, struct places *places)
{
	const struct draft *drafts = lookup->drafts.items;
	for (size_t first = 0, end = 1; first < lookup->drafts.len; first = end++) {
		const struct clause *clause = drafts[first].clause;
		while (clause->is_group && end < lookup->drafts.len && drafts[end].clause == clause)
			end++;
		TRY(place_clause(lookup, first, end, places));
	}
	return NULL;
}

static int compare_groups(const struct place *a, const struct place *b)
{
	return a->clause != b->clause ? COMPARE(a->clause, b->clause) : strverscmp(a->pmu, b->pmu);
}

/* On Intel's larger cores, the top-down events are shares of `slots`, and exist only in a group that it
 * leads. */
enum {
	SLOTS_CONFIG = 0x400,
	FIRST_SHARE_CONFIG = 0x8000
};

static bool has_slots(const struct draft *draft)
{
	const struct pmu *pmu = draft->pmu;
	AUTO(text_release) struct text line = { 0 };
	return pmu && pmu->is_core && draft->spec.attr.type == PERF_TYPE_RAW &&
	       host_read_line(&line, pmu->folder, "events/slots");
}

static bool is_share(const struct draft *draft)
{
	uint64_t config = draft->spec.attr.config;
	return (config & ~UINT64_C(0xf00)) == FIRST_SHARE_CONFIG && has_slots(draft);
}

static struct wick_error *add_slots(struct lookup *lookup, struct place share, struct places *places)
{
	struct draft model = lookup->drafts.items[share.draft];
	AUTO(text_release) struct text name = { 0 };
	if (lookup->pmus.cores > 1)
		text_format(&name, "%s/slots/", model.pmu->name);
	struct event_attr attr = { PERF_TYPE_RAW, .config = SLOTS_CONFIG, .flags = model.spec.attr.flags };
	TRY(lookup_add(lookup, &(struct phrase){ .whole = { name.len ? text_string(&name) : "slots" } },
		       model.pmu, attr));
	struct draft *slots = vec_last(&lookup->drafts);
	slots->clause = model.clause;
	slots->spec.states_levels = model.spec.states_levels;
	slots->spec.is_weak = model.spec.is_weak;
	TRY_ALLOC(vec_push(places, (struct place){ share.clause, share.pmu, lookup->drafts.len - 1, true }));
	return NULL;
}

/* Shares that are in no group join one, and so does a `slots` that is in none. */
static struct wick_error *lead_with_slots(struct lookup *lookup, size_t index, struct places *places)
{
	const struct draft *drafts = lookup->drafts.items;
	struct place share = places->items[index];
	bool is_loose = !drafts[share.draft].clause->is_group, is_led = false;
	vec_each(place, places) {
		const struct draft *draft = &drafts[place->draft];
		bool is_slots = draft->spec.attr.config == SLOTS_CONFIG && has_slots(draft);
		if (is_loose && !draft->clause->is_group && !draft->stays && (is_slots || is_share(draft)))
			place->clause = share.clause;
		if (is_slots && !is_led && !compare_groups(place, &share))
			is_led = place->must_lead = true;
	}
	return is_led ? NULL : add_slots(lookup, share, places);
}

static int compare_places(const void *a, const void *b)
{
	const struct place *left = a, *right = b;
	int order = compare_groups(left, right);
	order = order ? order : right->must_lead - left->must_lead;
	return order ? order : COMPARE(left->draft, right->draft);
}

/* A group is opened where its leader is, so an uncore member draws that to its own CPUs. */
static struct wick_error *join(struct event_spec *leader, struct event_spec *member)
{
	leader->members++;
	member->is_member = true;
	member->is_weak = false;
	if (!member->is_uncore || leader->is_uncore)
		return NULL;
	leader->is_uncore = true;
	leader->cpus.len = 0;
	vec_each(cpu, &member->cpus)
		TRY_ALLOC(vec_push(&leader->cpus, *cpu));
	return NULL;
}

struct wick_error *groups_form(struct lookup *lookup, struct event_specs *specs)
{
	AUTO(vec_drop) struct places places = { 0 };
	TRY(find_places(lookup, &places));
	for (size_t i = 0, typed = places.len; i < typed; i++)
		if (!lookup->drafts.items[i].stays && is_share(&lookup->drafts.items[i]))
			TRY(lead_with_slots(lookup, i, &places));
	vec_sort(&places, compare_places);
	TRY_ALLOC(vec_reserve(specs, specs->len + places.len));
	struct event_spec *leader = NULL;
	bool tells = false;
	vec_each(place, &places) {
		struct draft *draft = &lookup->drafts.items[place->draft];
		bool follows = leader && place[-1].clause == place->clause;
		bool leads = !leader || compare_groups(place - 1, place);
		/* That one name on several PMUs makes several groups is no news. */
		tells |= leads && follows && !draft->spec.origin && !place->must_lead;
		struct event_spec *spec = &specs->items[specs->len++];
		*spec = draft->spec;
		draft->spec = (struct event_spec){ .attr.flags = spec->attr.flags };
		if (!leads) {
			if (place->draft == place->clause)
				spec->attr.flags &=
					~LEADERS_FLAGS; /* they went to the event that took its lead */
			TRY(join(leader, spec));
			if (!draft->needs_counter && leader->cpus.len && !leader->is_uncore && leader->origin)
				notify(&lookup->scope->notifier,
				       "%s is in the group of %s, so it counts only on those cores",
				       spec->name, leader->name);
			continue;
		}
		leader = spec;
		leader->attr.flags |= lookup->drafts.items[place->clause].spec.attr.flags & LEADERS_FLAGS;
		if (draft->clause->name.text)
			TRY(event_spec_set(&leader->group_name, draft->clause->name.text));
	}
	if (tells)
		notify(&lookup->scope->notifier, "events were regrouped, since a group cannot span PMUs");
	return NULL;
}
