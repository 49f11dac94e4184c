#include "pt/pokes.h"

bool pokes_add(struct pokes *pokes, uint64_t offset, uint64_t time, struct cursor before, struct cursor after)
{
	if (!vec_reserve(pokes, pokes->len + cursor_left(&after)))
		return false;
	while (cursor_left(&after)) {
		struct poked_byte *byte = &pokes->items[pokes->len++];
		*byte = (struct poked_byte){ offset++, time, .was_there = cursor_left(&before) };
		byte->before = cursor_u8(&before);
		byte->after = cursor_u8(&after);
	}
	return true;
}

bool pokes_seal(struct pokes *pokes)
{
	return vec_sort_by_key(pokes);
}

static size_t count_below(const struct pokes *pokes, uint64_t offset)
{
	return offset ? vec_count_up_to(pokes, offset - 1) : 0;
}

uint64_t pokes_next(const struct pokes *pokes, uint64_t offset)
{
	size_t below = count_below(pokes, offset);
	return below < pokes->len ? pokes->items[below].offset : UINT64_MAX;
}

/* The copy of the kernel may be from before or after a change, so its bytes count for nothing here. */
void pokes_apply(const struct pokes *pokes, uint64_t offset, uint64_t time, uint8_t *code, size_t size)
{
	size_t first = count_below(pokes, offset);
	for (size_t i = first; i < pokes->len && pokes->items[i].offset - offset < size; i++) {
		const struct poked_byte *byte = &pokes->items[i];
		if (byte->time <= time)
			code[byte->offset - offset] = byte->after;
		else if (byte->was_there && (i == first || byte[-1].offset != byte->offset))
			code[byte->offset - offset] = byte->before;
	}
}
