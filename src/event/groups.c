#include "event/groups.h"

#define LEADERS_FLAGS (ATTR_PINNED | ATTR_EXCLUSIVE)

/* Where a draft goes: with those of the same clause and PMU, in the order in which they were typed. */
struct place {
	size_t clause; /* the index of its first draft */
	const char *pmu;
	size_t draft;
};

struct places {
	struct place *items;
	size_t len, cap;
};

static const char *counter_name(const struct draft *draft)
{
	return draft->pmu ? draft->pmu->name : "cpu";
}

/* An event that needs no counter goes with the first that does. */
static struct wick_error *place_clause(const struct lookup *lookup, size_t first, size_t end,
				       struct places *places)
{
	const struct draft *drafts = lookup->drafts.items;
	const char *host = "";
	for (size_t i = end; i-- > first;)
		host = drafts[i].needs_counter ? counter_name(&drafts[i]) : host;
	for (size_t i = first; i < end; i++) {
		bool chooses = drafts[i].needs_counter && !drafts[i].stays;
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

static int compare_places(const void *a, const void *b)
{
	const struct place *left = a, *right = b;
	int order = compare_groups(left, right);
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

/* Whether a group was split because it names events of different PMUs, not one that several have. */
static bool is_surprising(const struct lookup *lookup, const struct place *place)
{
	const struct event_spec *spec = &lookup->drafts.items[place->draft].spec;
	return !spec->origin;
}

struct wick_error *groups_form(struct lookup *lookup, struct event_specs *specs)
{
	AUTO(vec_drop) struct places places = { 0 };
	TRY(find_places(lookup, &places));
	vec_sort(&places, compare_places);
	TRY_ALLOC(vec_reserve(specs, specs->len + places.len));
	struct event_spec *leader = NULL;
	bool tells = false;
	vec_each(place, &places) {
		struct draft *draft = &lookup->drafts.items[place->draft];
		bool follows = leader && place[-1].clause == place->clause;
		bool leads = !leader || compare_groups(place - 1, place);
		tells |= leads && follows && is_surprising(lookup, place);
		struct event_spec *spec = &specs->items[specs->len++];
		*spec = draft->spec;
		draft->spec = (struct event_spec){ .attr.flags = spec->attr.flags };
		if (!leads) {
			TRY(join(leader, spec));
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
