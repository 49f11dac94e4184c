#include "base/vec.h"

#include <string.h>

bool vec_grow(void *items_at, size_t *cap, size_t wanted, size_t width)
{
	size_t count = MAX(wanted, MAX(*cap * 2, 8));
	void *items;
	memcpy(&items, items_at, sizeof(items));
	items = reallocarray(items, count, width);
	if (!items)
		return false;
	memcpy(items_at, &items, sizeof(items));
	*cap = count;
	return true;
}

bool vec_grow_zeroed(void *items_at, size_t *len, size_t *cap, size_t wanted, size_t width)
{
	if (wanted > *cap && !vec_grow(items_at, cap, wanted, width))
		return false;
	char *items;
	memcpy(&items, items_at, sizeof(items));
	memset(items + *len * width, 0, (wanted - *len) * width);
	*len = wanted;
	return true;
}

enum {
	DIGIT_BITS = 11,
	DIGITS = 1 << DIGIT_BITS,
	FEW_ITEMS = 64
};

static uint64_t key_of(const char *items, size_t index, size_t width)
{
	uint64_t key;
	memcpy(&key, items + index * width, sizeof(key));
	return key;
}

static ALWAYS_INLINE void distribute(char *to, const char *from, size_t count, size_t width, unsigned shift)
{
	size_t next[DIGITS] = { 0 };
	for (size_t i = 0; i < count; i++)
		next[key_of(from, i, width) >> shift & (DIGITS - 1)]++;
	for (size_t digit = 0, start = 0; digit < DIGITS; digit++) {
		size_t size = next[digit];
		next[digit] = start;
		start += size;
	}
	for (size_t i = 0; i < count; i++)
		memcpy(to + next[key_of(from, i, width) >> shift & (DIGITS - 1)]++ * width, from + i * width,
		       width);
}

/* An item of a known width is moved without a call. */
static void distribute_any(char *to, const char *from, size_t count, size_t width, unsigned shift)
{
	if (width == 16)
		distribute(to, from, count, 16, shift);
	else if (width == 24)
		distribute(to, from, count, 24, shift);
	else if (width == 32)
		distribute(to, from, count, 32, shift);
	else
		distribute(to, from, count, width, shift);
}

/* For a few items the counting of digits would be most of the work. `held` has room for one. */
static void insert_each(char *items, size_t count, size_t width, char *held)
{
	for (size_t i = 1; i < count; i++) {
		size_t place = count_up_to(items, i, width, key_of(items, i, width));
		memcpy(held, items + i * width, width);
		memmove(items + (place + 1) * width, items + place * width, (i - place) * width);
		memcpy(items + place * width, held, width);
	}
}

bool sort_by_key(void *items, size_t count, size_t width)
{
	uint64_t varying = 0;
	bool sorted = true;
	for (size_t i = 1; i < count; i++) {
		uint64_t key = key_of(items, i, width), previous = key_of(items, i - 1, width);
		varying |= key ^ previous;
		sorted &= previous <= key;
	}
	if (sorted)
		return true;
	AUTO(heap_drop) char *spare = reallocarray(NULL, count, width);
	if (!spare)
		return false;
	if (count <= FEW_ITEMS) {
		insert_each(items, count, width, spare);
		return true;
	}
	char *from = items, *to = spare;
	while (varying) {
		unsigned shift = (unsigned)__builtin_ctzll(varying);
		varying &= ~((uint64_t)(DIGITS - 1) << shift);
		distribute_any(to, from, count, width, shift);
		char *filled = to;
		to = from;
		from = filled;
	}
	if (from != items)
		memcpy(items, from, count * width);
	return true;
}
