#include "session/placed.h"

bool placed_next(struct placed_records *store, struct reader *reader, struct record *record)
{
	uint64_t before = reader_position(reader);
	if (!reader_next(reader, record))
		return false;
	if (reader_position(reader) != before)
		store->position = before;
	uint64_t *copy = arena_alloc(&store->recent, sizeof(*copy) + record->size);
	store->failed |= !copy;
	if (!copy)
		return false;
	*copy = store->position;
	record->bytes = memcpy(copy + 1, record->bytes, record->size);
	return true;
}

void placed_end_round(struct placed_records *store)
{
	arena_release(&store->older);
	store->older = store->recent;
	store->recent = (struct arena){ 0 };
}

void placed_release(struct placed_records *store)
{
	arena_release(&store->older);
	arena_release(&store->recent);
}
