#include "base/arena.h"

#include <string.h>

struct arena_block {
	struct arena_block *older;
	size_t size;
	uint64_t bytes[];
};

void *arena_alloc(struct arena *arena, size_t size)
{
	if (size > SIZE_MAX / 2)
		return NULL;
	size = ALIGN_UP(MAX(size, 1), 8);
	if (size > arena->left) {
		/* It starts small, since there may be one for each event or module. */
		size_t usual = arena->blocks ? MIN(4 * arena->blocks->size, KIB(60)) : 240;
		size_t room = MAX(size, usual);
		struct arena_block *block = calloc(1, sizeof(*block) + room);
		if (!block)
			return NULL;
		block->older = arena->blocks;
		block->size = room;
		*arena = (struct arena){ .blocks = block, .next = (char *)block->bytes, .left = room };
	}
	arena->next += size;
	arena->left -= size;
	return arena->next - size;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
	void *copy = arena_alloc(arena, size + 1);
	return copy && size ? memcpy(copy, bytes, size) : copy;
}

void arena_release(struct arena *arena)
{
	while (arena->blocks) {
		struct arena_block *block = arena->blocks;
		arena->blocks = block->older;
		free(block);
	}
	*arena = (struct arena){ 0 };
}
