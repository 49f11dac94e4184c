#include "base/arena.h"

#include <string.h>

#include "base/huge.h"

struct arena_block {
	struct arena_block *older;
	size_t size, total; /* of this block, and of it and the older ones */
	uint64_t bytes[];
};

#define HUGE_BLOCK (HUGE_PAGE - sizeof(struct arena_block))

/* An arena starts small, since there may be one for each event or module. */
static struct arena_block *new_block(struct arena_block *older, size_t least)
{
	size_t before = older ? older->total : 0;
	size_t usual = before >= MIB(1) ? HUGE_BLOCK : older ? MIN(4 * older->size, KIB(60)) : 240;
	size_t size = MAX(least, usual);
	struct arena_block *block =
		size == HUGE_BLOCK ? huge_alloc(HUGE_PAGE) : calloc(1, sizeof(*block) + size);
	if (block)
		*block = (struct arena_block){ older, size, before + size };
	return block;
}

void *arena_alloc(struct arena *arena, size_t size)
{
	if (size > SIZE_MAX / 2)
		return NULL;
	size = ALIGN_UP(MAX(size, 1), 8);
	if (size > arena->left) {
		struct arena_block *block = new_block(arena->blocks, size);
		if (!block)
			return NULL;
		*arena = (struct arena){ .blocks = block, .next = (char *)block->bytes, .left = block->size };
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
		if (block->size == HUGE_BLOCK)
			huge_free(block, HUGE_PAGE);
		else
			free(block);
	}
	*arena = (struct arena){ 0 };
}
