/* Many small allocations that never move and are released together. A zeroed arena is empty. */
#pragma once

#include "base/macros.h"

struct arena {
	struct arena_block *blocks;
	char *next;
	size_t left;
};

/* Zeroed and aligned to 8 bytes. Each of these returns NULL when memory runs out. */
void *arena_alloc(struct arena *arena, size_t size);
/* A copy of the bytes with a NUL after them. */
void *arena_copy(struct arena *arena, const void *bytes, size_t size);
void arena_release(struct arena *arena);
