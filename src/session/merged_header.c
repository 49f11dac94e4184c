#include "session/merged_header.h"

/* Whether guests are left out depends on the version of perf, so that cannot tell events apart. */
#define SCOPE_FLAGS (ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HOST)

/* The numbers of other kinds of event, such as tracepoints, differ from one computer to the next. */
static bool has_portable_number(const struct event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_SOFTWARE ||
	       attr->type == PERF_TYPE_HW_CACHE;
}

static bool count_the_same(const struct event *a, const struct event *b)
{
	if (!has_portable_number(&a->attr) || !has_portable_number(&b->attr))
		return !strcmp(a->name, b->name);
	bool are_clocks = attr_is_clock(&a->attr) && attr_is_clock(&b->attr);
	return (are_clocks || (a->attr.type == b->attr.type && a->attr.config == b->attr.config)) &&
	       !((a->attr.flags ^ b->attr.flags) & SCOPE_FLAGS);
}

static bool is_taken(const struct event_map *map, const struct event *merged)
{
	vec_each(taken, map)
		if (*taken == merged)
			return true;
	return false;
}

/* Two events of one recording stay apart, or their samples would count twice. */
static struct event *find_partner(const struct header *merged, const struct event_map *map,
				  const struct event *event)
{
	struct event *partner = NULL;
	vec_each(candidate, &merged->events) {
		if (!count_the_same(*candidate, event) || is_taken(map, *candidate))
			continue;
		if (!strcmp((*candidate)->name, event->name))
			return *candidate;
		partner = partner ? partner : *candidate;
	}
	return partner;
}

struct wick_error *merged_header_add(struct header *merged, struct event_map *map, const struct event *event)
{
	TRY_ALLOC(vec_cover(map, event->index));
	struct event *partner = find_partner(merged, map, event);
	if (!partner) {
		TRY(header_add_event(merged, &event->attr, event->name, &map->items[event->index]));
		map->items[event->index]->is_synthesized = event->is_synthesized;
		return NULL;
	}
	uint64_t ours = partner->attr.sample_type, theirs = event->attr.sample_type;
	partner->attr.sample_type = (ours & theirs) | ((ours | theirs) & (SAMPLE_ANY_IP | SAMPLE_ANY_CHAIN));
	map->items[event->index] = partner;
	return NULL;
}
