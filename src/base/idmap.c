#include "base/idmap.h"

static bool idmap_grow(struct idmap *map)
{
	size_t old_size = map->slots ? map->mask + 1 : 0;
	size_t size = MAX(old_size * 2, 16);
	struct idmap grown = { calloc(size, sizeof(struct idmap_slot)), size - 1, map->count };
	if (!grown.slots)
		return false;
	for (size_t i = 0; i < old_size; i++)
		if (map->slots[i].id)
			*idmap_probe(&grown, map->slots[i].key) = map->slots[i];
	free(map->slots);
	*map = grown;
	return true;
}

bool idmap_put(struct idmap *map, uint64_t key, uint32_t id)
{
	if ((!map->slots || map->count * 2 > map->mask) && !idmap_grow(map))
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
