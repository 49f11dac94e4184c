/* Copies of records that know where in the input they were. A zeroed store is empty. */
#pragma once

#include "perfdata/reader.h"

struct placed_records {
	struct arena recent, older;
	uint64_t position; /* of the latest record; one that was compressed has that of its container */
	bool failed;	   /* memory ran out */
};

/* As reader_next. The copy lives until the second next call of placed_end_round. */
bool placed_next(struct placed_records *store, struct reader *reader, struct record *record);
void placed_end_round(struct placed_records *store);
void placed_release(struct placed_records *store);

/* For a record that came from placed_next. */
static inline uint64_t placed_position(const struct record *record)
{
	uint64_t position;
	memcpy(&position, record->bytes - sizeof(position), sizeof(position));
	return position;
}
