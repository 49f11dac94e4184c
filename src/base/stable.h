/*
 * A table by 32-bit id whose items never move. One thread appends; another may read any item whose
 * id reached it through a lock or a channel. A zeroed table is empty.
 */
#pragma once

#include "base/macros.h"

/* Page p holds STABLE_FIRST_PAGE << p items, so that a few pages span all ids. */
enum {
	STABLE_FIRST_BITS = 8,
	STABLE_FIRST_PAGE = 1 << STABLE_FIRST_BITS
};

struct stable {
	char *pages[33 - STABLE_FIRST_BITS];
	uint32_t count; /* for the appending thread alone */
};

static ALWAYS_INLINE void *stable_at(const struct stable *table, uint32_t id, size_t width)
{
	uint64_t biased = (uint64_t)id + STABLE_FIRST_PAGE;
	unsigned top = 63 - (unsigned)__builtin_clzll(biased);
	return table->pages[top - STABLE_FIRST_BITS] + (biased ^ BIT(top)) * width;
}

/* A zeroed item whose id is the count before the call. NULL when memory or ids run out. */
void *stable_append(struct stable *table, size_t width);
void stable_release(struct stable *table);
