#include "base/idmap.h"

#include <string.h>

#include "base/huge.h"

#define LARGE_TABLE KIB(768)

static struct idmap_slot *new_slots(size_t count)
{
	size_t size;
	if (__builtin_mul_overflow(count, sizeof(struct idmap_slot), &size))
		return NULL;
	struct idmap_slot *slots = size < LARGE_TABLE ? malloc(size) : huge_alloc(size);
	/* A fresh page that is read before it is written faults twice, and interrupts other threads. */
	if (slots)
		explicit_bzero(slots, size);
	return slots;
}

static void free_slots(const struct idmap *map)
{
	size_t size = (map->mask + 1) * sizeof(struct idmap_slot);
	if (size < LARGE_TABLE)
		free(map->slots);
	else
		huge_free(map->slots, size);
}

bool idmap_reserve(struct idmap *map, size_t count)
{
	size_t old_size = map->slots ? map->mask + 1 : 0, size = MAX(old_size, 16);
	while (size / 2 < count)
		size *= 2;
	if (size == old_size)
		return true;
	struct idmap grown = { new_slots(size), size - 1, map->count };
	if (!grown.slots)
		return false;
	for (size_t i = 0; i < old_size; i++)
		if (map->slots[i].id)
			*idmap_probe(&grown, map->slots[i].key) = map->slots[i];
	free_slots(map);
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
	free_slots(map);
	*map = (struct idmap){ 0 };
}
