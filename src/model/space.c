#include "model/space.h"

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
	vec_release(&space->mappings);
	free(space);
}

/* Gives the caller a space of its own, with room for a mapping that splits another in two. */
static bool make_private(struct space **space)
{
	struct space *old = *space;
	size_t count = old ? old->mappings.len : 0;
	if (old && old->users == 1)
		return vec_reserve(&old->mappings, count + 2);
	struct space *copy = calloc(1, sizeof(*copy));
	if (!copy || !vec_reserve(&copy->mappings, count + 2) || !copy->mappings.items) {
		free(copy);
		return false;
	}
	if (count)
		memcpy(copy->mappings.items, old->mappings.items, count * sizeof(struct mapping));
	copy->mappings.len = count;
	copy->users = 1;
	space_unshare(old);
	*space = copy;
	return true;
}

static uint64_t end_of(const struct mapping *mapping)
{
	return mapping->start + mapping->size;
}

bool space_map(struct space **space_at, struct mapping mapping)
{
	mapping.size = MIN(mapping.size, UINT64_MAX - mapping.start);
	if (!mapping.size)
		return true;
	if (!make_private(space_at))
		return false;
	struct space *space = *space_at;
	struct mapping *all = space->mappings.items, pieces[3];
	size_t first = vec_count_up_to(&space->mappings, mapping.start), count = 0;
	size_t after = vec_count_up_to(&space->mappings, end_of(&mapping) - 1);
	if (first && end_of(&all[first - 1]) > mapping.start)
		first--;
	if (first < after && all[first].start < mapping.start) {
		pieces[count] = all[first];
		pieces[count++].size = mapping.start - all[first].start;
	}
	pieces[count++] = mapping;
	if (first < after && end_of(&all[after - 1]) > end_of(&mapping)) {
		pieces[count] = all[after - 1];
		pieces[count].start = end_of(&mapping);
		pieces[count++].size = end_of(&all[after - 1]) - end_of(&mapping);
	}
	memmove(all + first + count, all + after, (space->mappings.len - after) * sizeof(*all));
	memcpy(all + first, pieces, count * sizeof(*all));
	space->mappings.len += count - (after - first);
	space->recent.size = 0;
	return true;
}

const struct mapping *space_peek(const struct space *space, uint64_t address)
{
	size_t count = space ? vec_count_up_to(&space->mappings, address) : 0;
	const struct mapping *mapping = count ? &space->mappings.items[count - 1] : NULL;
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

const struct mapping *space_find_by_id(const struct space *space, const struct build_id *id, uint64_t offset)
{
	if (!space)
		return NULL;
	vec_each(mapping, &space->mappings) {
		const struct module_key *key = &mapping->module->key;
		if (offset - mapping->bias - mapping->start < mapping->size && key->kind == MODULE_FILE &&
		    key->build_id.size && build_id_equal(&key->build_id, id))
			return mapping;
	}
	return NULL;
}
