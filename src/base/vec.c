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
	DIGITS = 1 << DIGIT_BITS
};

static uint64_t key_of(const char *items, size_t index, size_t width)
{
	uint64_t key;
	memcpy(&key, items + index * width, sizeof(key));
	return key;
}

static void distribute(char *to, const char *from, size_t count, size_t width, unsigned shift)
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
	char *from = items, *to = spare;
	for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
		if (!(varying >> shift & (DIGITS - 1)))
			continue;
		distribute(to, from, count, width, shift);
		char *filled = to;
		to = from;
		from = filled;
	}
	if (from != items)
		memcpy(items, from, count * width);
	return true;
}
