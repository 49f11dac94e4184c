#include "base/stable.h"

void *stable_append(struct stable *table, size_t width)
{
	if (table->count == UINT32_MAX)
		return NULL;
	uint64_t biased = (uint64_t)table->count + STABLE_FIRST_PAGE;
	if (!(biased & (biased - 1))) {
		char **page = &table->pages[__builtin_ctzll(biased) - STABLE_FIRST_BITS];
		*page = calloc(biased, width);
		if (!*page)
			return NULL;
	}
	return stable_at(table, table->count++, width);
}

void stable_release(struct stable *table)
{
	for (size_t i = 0; i < ARRAY_LEN(table->pages); i++)
		free(table->pages[i]);
	*table = (struct stable){ 0 };
}
