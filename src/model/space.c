#include "model/space.h"

enum {
	/* Of mappings or parts in one space. Most processes have fewer mappings, and so need no parts. */
	MAX_ENTRIES = 128
};

// NOLINTBEGIN(misc-no-recursion): each level of parts takes 64 times as many mappings to make

struct space *space_share(struct space *space)
{
	if (space)
		space->users++;
	return space;
}

void space_unshare(struct space *space)
{
	if (!space || --space->users)
		return;
	vec_each(part, &space->parts)
		space_unshare(part->space);
	vec_release(&space->parts);
	vec_release(&space->mappings);
	free(space);
}

static size_t entries_of(const struct space *space)
{
	return space->mappings.len + space->parts.len;
}

size_t space_cost_of_copy(const struct space *space)
{
	return entries_of(space) + (space->parts.len ? MAX_ENTRIES : 0);
}

/* A new space with the entries of `old` from `first` on, and room for one more. */
static struct space *copy_from(const struct space *old, size_t first)
{
	struct space *copy = calloc(1, sizeof(*copy));
	if (!copy)
		return NULL;
	copy->users = 1;
	bool fits = old->parts.len ? vec_reserve(&copy->parts, old->parts.len - first + 1)
				   : vec_reserve(&copy->mappings, old->mappings.len - first + 1) &&
					     copy->mappings.items;
	if (fits && !old->parts.len && old->mappings.items) {
		copy->mappings.len = old->mappings.len - first;
		memcpy(copy->mappings.items, old->mappings.items + first,
		       copy->mappings.len * sizeof(struct mapping));
	}
	for (size_t i = first; fits && i < old->parts.len; i++)
		fits = vec_push(&copy->parts, (struct space_part){ old->parts.items[i].start,
								   space_share(old->parts.items[i].space) });
	if (!fits)
		space_unshare(MOVE(copy));
	return copy;
}

/* Gives the caller a space of its own, whose parts are still shared. NULL when memory runs out. */
static struct space *make_private(struct space **space)
{
	if (*space && (*space)->users == 1)
		return *space;
	struct space *copy = copy_from(*space ? *space : &(struct space){ 0 }, 0);
	if (!copy)
		return NULL;
	space_unshare(*space);
	return *space = copy;
}

static uint64_t end_of(const struct mapping *mapping)
{
	return mapping->start + mapping->size;
}

/* The space is not empty. */
static struct space_part as_part(struct space *space)
{
	if (space->parts.len)
		return (struct space_part){ space->parts.items->start, space };
	return (struct space_part){ space->mappings.items ? space->mappings.items->start : 0, space };
}

/* The one in which a mapping that starts at the address belongs. */
static size_t part_for(const struct space *space, uint64_t address)
{
	size_t count = vec_count_up_to(&space->parts, address);
	return count - (count > 0);
}

/* The last mapping that starts no later than the address, or NULL. */
static ALWAYS_INLINE const struct mapping *last_up_to(const struct space *space, uint64_t address)
{
	while (space && UNLIKELY(space->parts.len))
		space = space->parts.items[part_for(space, address)].space;
	size_t count = space ? vec_count_up_to(&space->mappings, address) : 0;
	return count ? &space->mappings.items[count - 1] : NULL;
}

/* Moves the upper half of a private part to a new one behind it. */
static bool split_part(struct space *space, size_t at)
{
	struct space *lower = space->parts.items[at].space;
	size_t half = entries_of(lower) / 2;
	struct space *upper =
		vec_reserve(&space->parts, space->parts.len + 1) ? copy_from(lower, half) : NULL;
	if (!upper)
		return false;
	while (lower->parts.len > half)
		space_unshare(lower->parts.items[--lower->parts.len].space);
	lower->mappings.len = MIN(lower->mappings.len, half);
	struct space_part *place = &space->parts.items[at + 1];
	memmove(place + 1, place, (space->parts.len++ - at - 1) * sizeof(*place));
	*place = as_part(upper);
	return true;
}

/* The space is private, and nothing in it overlaps the mapping. It may be left with an entry too many. */
static bool insert(struct space *space, struct mapping mapping)
{
	if (space->parts.len) {
		size_t at = part_for(space, mapping.start);
		struct space *part = make_private(&space->parts.items[at].space);
		bool is_in = part && insert(part, mapping);
		if (part)
			space->parts.items[at] = as_part(part);
		return is_in && (entries_of(part) <= MAX_ENTRIES || split_part(space, at));
	}
	if (!vec_reserve(&space->mappings, space->mappings.len + 1) || !space->mappings.items)
		return false;
	size_t at = vec_count_up_to(&space->mappings, mapping.start);
	struct mapping *place = &space->mappings.items[at];
	memmove(place + 1, place, (space->mappings.len++ - at) * sizeof(*place));
	*place = mapping;
	return true;
}

/* The same for a whole space, which becomes a part of itself when it has grown too large. */
static bool add(struct space *space, struct mapping mapping)
{
	if (!mapping.size)
		return true;
	if (!insert(space, mapping))
		return false;
	if (entries_of(space) <= MAX_ENTRIES)
		return true;
	struct space above = { .users = 1 };
	AUTO(heap_drop) struct space *part = malloc(sizeof(*part));
	if (!part || !vec_push(&above.parts, (struct space_part){ as_part(space).start, part }))
		return false;
	*MOVE(part) = *space;
	*space = above;
	return split_part(space, 0);
}

static void remove_mappings(struct space *space, uint64_t first, uint64_t last)
{
	size_t from = first ? vec_count_up_to(&space->mappings, first - 1) : 0;
	size_t to = vec_count_up_to(&space->mappings, last);
	if (from < to)
		memmove(space->mappings.items + from, space->mappings.items + to,
			(space->mappings.len - to) * sizeof(struct mapping));
	space->mappings.len -= to - from;
}

/* Takes the mappings that start from `first` to `last` out of a private space. No part is left empty. */
static bool remove_range(struct space *space, uint64_t first, uint64_t last)
{
	if (!space->parts.len) {
		remove_mappings(space, first, last);
		return true;
	}
	size_t from = part_for(space, first), to = part_for(space, last), kept = from;
	bool fits = true;
	for (size_t i = from; i < space->parts.len; i++) {
		struct space *part = space->parts.items[i].space;
		if (i == from || i == to)
			fits &= make_private(&part) && remove_range(part, first, last);
		if ((i > from && i < to) || !entries_of(part))
			space_unshare(part);
		else
			space->parts.items[kept++] = as_part(part);
	}
	space->parts.len = kept;
	return fits;
}

bool space_map(struct space **space_at, struct mapping mapping)
{
	mapping.size = MIN(mapping.size, UINT64_MAX - mapping.start);
	if (!mapping.size)
		return true;
	struct space *space = make_private(space_at);
	if (!space)
		return false;
	space->recent.size = 0;
	const struct mapping *last = last_up_to(space, end_of(&mapping) - 1);
	if (!last || end_of(last) <= mapping.start)
		return add(space, mapping);
	/* What is left of the first and the last that it covers. */
	struct mapping head = *(space_peek(space, mapping.start) ?: &mapping), tail = *last;
	head.size = mapping.start - head.start;
	tail.size = end_of(last) - MIN(end_of(last), end_of(&mapping));
	tail.start = end_of(&mapping);
	return remove_range(space, head.start, tail.start - 1) && add(space, head) && add(space, mapping) &&
	       add(space, tail);
}

const struct mapping *space_peek(const struct space *space, uint64_t address)
{
	const struct mapping *mapping = last_up_to(space, address);
	return mapping && address < end_of(mapping) ? mapping : NULL;
}

const struct mapping *space_search(struct space *space, uint64_t address)
{
	const struct mapping *mapping = space_peek(space, address);
	if (!mapping)
		return NULL;
	space->recent = *mapping;
	return &space->recent;
}

const struct mapping *space_first_from(const struct space *space, uint64_t address)
{
	if (!space)
		return NULL;
	const struct mapping *found = NULL;
	for (size_t i = part_for(space, address); !found && i < space->parts.len; i++)
		found = space_first_from(space->parts.items[i].space, address);
	size_t before = address ? vec_count_up_to(&space->mappings, address - 1) : 0;
	return before < space->mappings.len ? &space->mappings.items[before] : found;
}

const struct mapping *space_find_by_id(const struct space *space, const struct build_id *id, uint64_t offset)
{
	if (!space)
		return NULL;
	vec_each(part, &space->parts) {
		const struct mapping *mapping = space_find_by_id(part->space, id, offset);
		if (mapping)
			return mapping;
	}
	vec_each(mapping, &space->mappings) {
		const struct module_key *key = &mapping->module->key;
		if (offset - mapping->bias - mapping->start < mapping->size && key->kind == MODULE_FILE &&
		    key->build_id.size && build_id_equal(&key->build_id, id))
			return mapping;
	}
	return NULL;
}

// NOLINTEND(misc-no-recursion)
