/* Growable arrays. A zeroed vector is empty. Growing moves the items. The macros evaluate `v` often. */
#pragma once

#include "base/macros.h"

#define VEC(type)                                                                                            \
	struct {                                                                                             \
		type *items;                                                                                 \
		size_t len, cap;                                                                             \
	}

MUST_CHECK bool vec_grow(void *items_at, size_t *cap, size_t wanted, size_t width);
MUST_CHECK bool vec_grow_zeroed(void *items_at, size_t *len, size_t *cap, size_t wanted, size_t width);

#define vec_width(v) sizeof(__typeof__(*(v)->items))

/* These three yield false when memory runs out, and then leave the vector as it was. */
#define vec_reserve(v, total)                                                                                \
	(LIKELY((total) <= (v)->cap) || vec_grow(&(v)->items, &(v)->cap, (total), vec_width(v)))
#define vec_push(v, ...) (vec_reserve(v, (v)->len + 1) && ((v)->items[(v)->len++] = (__VA_ARGS__), true))
/* Makes `index` valid, adding zeroed items as needed: a vector as a table by id. */
#define vec_cover(v, index)                                                                                  \
	(LIKELY((index) < (v)->len) ||                                                                       \
	 vec_grow_zeroed(&(v)->items, &(v)->len, &(v)->cap, (size_t)(index) + 1, vec_width(v)))

#define vec_last(v) (&(v)->items[(v)->len - 1])
#define vec_release(v) (free((v)->items), (v)->items = NULL, (v)->len = (v)->cap = 0)
/* NOLINTNEXTLINE(bugprone-macro-parentheses): `item` is being declared */
#define vec_each(item, v)                                                                                    \
	for (__typeof__(*(v)->items) *item = (v)->items; item && item < (v)->items + (v)->len; item++)
#define vec_sort(v, compare) ((v)->len > 1 ? qsort((v)->items, (v)->len, vec_width(v), compare) : (void)0)

/* The guard for any vector: its first member is the pointer to free. */
#define vec_drop heap_drop

/*
 * How many of the `count` items, sorted by the uint64_t that each starts with, have a key of at
 * most `key`. The last of those is the candidate to contain `key`.
 */
static inline size_t count_up_to(const void *items, size_t count, size_t width, uint64_t key)
{
	size_t low = 0;
	while (count) {
		size_t half = count / 2;
		bool below =
			*(const uint64_t *)(const void *)((const char *)items + (low + half) * width) <= key;
		low = below ? low + half + 1 : low;
		count = below ? count - half - 1 : half;
	}
	return low;
}
#define vec_count_up_to(v, key) count_up_to((v)->items, (v)->len, vec_width(v), key)

/* Sorts items by the uint64_t that each starts with, keeping equal ones in order. Linear time. */
MUST_CHECK bool sort_by_key(void *items, size_t count, size_t width);
#define vec_sort_by_key(v) sort_by_key((v)->items, (v)->len, vec_width(v))
