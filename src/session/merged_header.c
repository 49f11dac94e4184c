#include "session/merged_header.h"

/* Whether guests are left out depends on the version of perf, so that cannot tell events apart. */
#define SCOPE_FLAGS (ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HOST)

/* The numbers of other kinds of event, such as tracepoints, differ from one computer to the next. */
static bool has_portable_number(const struct event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_SOFTWARE ||
	       attr->type == PERF_TYPE_HW_CACHE;
}

/* Equal for events with portable numbers that count the same. It starts with a NUL, as no name does. */
struct meaning {
	uint64_t zero, type, config, scope;
};

static struct meaning meaning_of(const struct event_attr *attr)
{
	uint64_t config = attr_is_clock(attr) ? PERF_COUNT_SW_CPU_CLOCK : attr->config;
	return (struct meaning){ 0, attr->type, config, attr->flags & SCOPE_FLAGS };
}

static bool count_the_same(const struct event *a, const struct event *b)
{
	if (!has_portable_number(&a->attr) || !has_portable_number(&b->attr))
		return !strcmp(a->name, b->name);
	struct meaning left = meaning_of(&a->attr), right = meaning_of(&b->attr);
	return !memcmp(&left, &right, sizeof(left));
}

enum likeness {
	BY_NAME,
	BY_MEANING,
	LIKENESSES,
};

/* Links are indexes + 1. */
struct candidate {
	uint32_t next[LIKENESSES];
	bool is_taken;
};

struct candidate_queue {
	uint32_t first, last;
};

void event_map_release(struct event_map *map)
{
	vec_release(map);
	vec_release(&map->candidates);
	interner_release(&map->keys);
	vec_release(&map->queues);
}

bool event_map_has(const struct event_map *map, const struct event *merged)
{
	return merged->index < map->candidates.len && map->candidates.items[merged->index].is_taken;
}

/* NULL when memory runs out. */
static struct candidate_queue *queue_of(struct event_map *map, const struct event *event,
					enum likeness likeness)
{
	struct meaning meaning = meaning_of(&event->attr);
	uint32_t id = likeness == BY_NAME ? interner_add(&map->keys, event->name, strlen(event->name))
					  : interner_add(&map->keys, &meaning, sizeof(meaning));
	return id && vec_cover(&map->queues, id) ? &map->queues.items[id] : NULL;
}

static struct wick_error *add_candidates(struct event_map *map, const struct header *merged)
{
	for (size_t index = map->candidates.len; index < merged->events.len; index++) {
		TRY_ALLOC(vec_cover(&map->candidates, index));
		for (enum likeness likeness = BY_NAME; likeness < LIKENESSES; likeness++) {
			struct candidate_queue *queue = queue_of(map, merged->events.items[index], likeness);
			TRY_ALLOC(queue);
			uint32_t *end = queue->first ? &map->candidates.items[queue->last - 1].next[likeness]
						     : &queue->first;
			*end = queue->last = (uint32_t)index + 1;
		}
	}
	return NULL;
}

/* Two events of one recording stay apart, or their samples would count twice. */
static struct wick_error *find_partner(const struct header *merged, struct event_map *map,
				       const struct event *event, struct event **partner)
{
	for (enum likeness likeness = BY_NAME; likeness < LIKENESSES && !*partner; likeness++) {
		struct candidate_queue *queue = queue_of(map, event, likeness);
		TRY_ALLOC(queue);
		for (uint32_t at = queue->first; at && !*partner;
		     at = map->candidates.items[at - 1].next[likeness]) {
			const struct candidate *candidate = &map->candidates.items[at - 1];
			if (candidate->is_taken && at == queue->first)
				queue->first = candidate->next[likeness];
			else if (!candidate->is_taken && count_the_same(merged->events.items[at - 1], event))
				*partner = merged->events.items[at - 1];
		}
	}
	return NULL;
}

struct wick_error *merged_header_add(struct header *merged, struct event_map *map, const struct event *event)
{
	TRY_ALLOC(vec_cover(map, event->index));
	TRY(add_candidates(map, merged));
	struct event *partner = NULL;
	TRY(find_partner(merged, map, event, &partner));
	if (!partner) {
		TRY(header_add_event(merged, &event->attr, event->name, &partner));
		partner->is_synthesized = event->is_synthesized;
		TRY(add_candidates(map, merged));
	}
	map->candidates.items[partner->index].is_taken = true;
	uint64_t ours = partner->attr.sample_type, theirs = event->attr.sample_type;
	partner->attr.sample_type = (ours & theirs) | ((ours | theirs) & (SAMPLE_ANY_IP | SAMPLE_ANY_CHAIN));
	map->items[event->index] = partner;
	return NULL;
}
