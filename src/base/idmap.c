#include "base/idmap.h"

#include <string.h>

bool idmap_reserve(struct idmap *map, size_t count)
{
	size_t old_size = map->slots ? map->mask + 1 : 0, size = MAX(old_size, 16);
	while (size / 2 < count)
		size *= 2;
	if (size == old_size)
		return true;
	struct idmap grown = { reallocarray(NULL, size, sizeof(struct idmap_slot)), size - 1, map->count };
	if (!grown.slots)
		return false;
	/* Not calloc: a fresh page that is read before it is written faults twice, and interrupts other
	 * threads. */
	explicit_bzero(grown.slots, size * sizeof(struct idmap_slot));
	for (size_t i = 0; i < old_size; i++)
		if (map->slots[i].id)
			*idmap_probe(&grown, map->slots[i].key) = map->slots[i];
	free(map->slots);
	*map = grown;
	return true;
}

bool idmap_put(struct idmap *map, uint64_t key, uint32_t id)
{
	if ((!map->slots || map->count * 2 > map->mask) && !idmap_reserve(map, map->count + 1))
		return false;
	struct idmap_slot *slot = idmap_probe(map, key);
	map->count += !slot->id;
	*slot = (struct idmap_slot){ key, id };
	return true;
}

void idmap_release(struct idmap *map)
{
	free(map->slots);
	*map = (struct idmap){ 0 };
}
