#include "pt/spaces.h"

enum {
	RECENT_MAPPINGS = 32
};

struct timed_mapping {
	uint64_t start, end;
	uint64_t furthest; /* the highest end among this one and those before it */
	uint64_t time, bias;
	struct module *module;
	size_t rank; /* among those of its era; a higher one replaces a lower */
};

static struct space_era *latest_of(const struct space_history *history, uint64_t process)
{
	uint32_t found = idmap_get(&history->latest, process);
	return found ? history->eras.items[found - 1] : NULL;
}

static bool begin_era(struct space_history *history, uint64_t process, const struct space_era *parent,
		      uint64_t time)
{
	AUTO(heap_drop) struct space_era *era = malloc(sizeof(*era));
	if (!era || !vec_reserve(&history->eras, history->eras.len + 1))
		return false;
	*era = (struct space_era){ time, latest_of(history, process), parent };
	history->eras.items[history->eras.len++] = MOVE(era);
	return idmap_put(&history->latest, process, (uint32_t)history->eras.len);
}

bool space_history_exec(struct space_history *history, uint64_t process, uint64_t time)
{
	return begin_era(history, process, NULL, time);
}

bool space_history_fork(struct space_history *history, uint64_t process, uint64_t parent, uint64_t time)
{
	return begin_era(history, process, latest_of(history, parent), time);
}

/* A library that is loaded again and again would make every search in its place longer. */
static bool is_repeated(const struct space_era *era, const struct timed_mapping *timed)
{
	for (size_t i = era->mappings.len; i-- && era->mappings.len - i <= RECENT_MAPPINGS;) {
		const struct timed_mapping *old = &era->mappings.items[i];
		if (old->start < timed->end && timed->start < old->end)
			return old->start == timed->start && old->end == timed->end &&
			       old->bias == timed->bias && old->module == timed->module;
	}
	return false;
}

bool space_history_map(struct space_history *history, uint64_t process, uint64_t time,
		       const struct mapping *mapping)
{
	if (!latest_of(history, process) && !begin_era(history, process, NULL, 0))
		return false;
	struct space_era *era = latest_of(history, process);
	struct timed_mapping timed = {
		mapping->start,	       mapping->start + mapping->size, .time = time,
		.bias = mapping->bias, .module = mapping->module,      .rank = era->mappings.len
	};
	return is_repeated(era, &timed) || (vec_push(&era->mappings, timed) && vec_push(&era->changes, time));
}

bool space_history_seal(struct space_history *history)
{
	vec_each(era, &history->eras) {
		if (!vec_sort_by_key(&(*era)->mappings))
			return false;
		uint64_t furthest = 0;
		vec_each(mapping, &(*era)->mappings)
			mapping->furthest = furthest = MAX(furthest, mapping->end);
	}
	return true;
}

void space_history_release(struct space_history *history)
{
	vec_each(era, &history->eras) {
		vec_release(&(*era)->mappings);
		vec_release(&(*era)->changes);
		free(*era);
	}
	vec_release(&history->eras);
	idmap_release(&history->latest);
}

const struct space_era *space_history_at(const struct space_history *history, uint64_t process, uint64_t time,
					 uint64_t *until)
{
	const struct space_era *era = latest_of(history, process);
	for (; era && era->born > time; era = era->earlier)
		*until = MIN(*until, era->born);
	size_t past = era ? vec_count_up_to(&era->changes, time) : 0;
	if (era && past < era->changes.len)
		*until = MIN(*until, era->changes.items[past]);
	return era;
}

static const struct timed_mapping *find_latest(const struct space_era *era, uint64_t time, uint64_t address)
{
	const struct timed_mapping *all = era->mappings.items, *best = NULL;
	for (size_t i = vec_count_up_to(&era->mappings, address); i-- && all[i].furthest > address;)
		if (all[i].end > address && all[i].time <= time && (!best || all[i].rank > best->rank))
			best = &all[i];
	return best;
}

struct span {
	uint64_t start, end;
};

/* Takes from a span around the address what mappings of at least this rank cover. None covers the address. */
static void narrow(struct span *span, const struct space_era *era, uint64_t time, uint64_t address,
		   size_t rank)
{
	const struct timed_mapping *all = era->mappings.items;
	size_t below = vec_count_up_to(&era->mappings, address);
	for (size_t i = below; i-- && all[i].furthest > span->start;)
		if (all[i].time <= time && all[i].rank >= rank)
			span->start = MAX(span->start, all[i].end);
	for (size_t i = below; i < era->mappings.len && all[i].start < span->end; i++)
		if (all[i].time <= time && all[i].rank >= rank)
			span->end = all[i].start;
}

struct mapping space_era_find(const struct space_era *era, uint64_t time, uint64_t address)
{
	struct span span = { 0, UINT64_MAX };
	for (; era; time = era->born, era = era->parent) {
		const struct timed_mapping *found = find_latest(era, time, address);
		if (found)
			span = (struct span){ MAX(span.start, found->start), MIN(span.end, found->end) };
		narrow(&span, era, time, address, found ? found->rank + 1 : 0);
		if (found)
			return (struct mapping){ span.start, span.end - span.start, found->bias,
						 found->module };
	}
	return (struct mapping){ 0 };
}
