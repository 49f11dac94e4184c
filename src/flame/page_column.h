/*
 * The page's data are columns of numbers or of text, each compressed into an element of its own. page/data.js
 * reads them, and says what each holds. Running out of memory sticks in the sink's text.
 */
#pragma once

#include "base/file.h"
#include "base/idmap.h"
#include "base/vec.h"

/* A zeroed column is empty. */
struct page_column {
	struct text bytes;
	struct idmap ranks; /* for page_column_recall */
	VEC(uint32_t) counts;
};

/* Seven bits to a byte, lowest first. */
static ALWAYS_INLINE void page_column_add(struct page_column *column, uint64_t number)
{
	for (; number >= 128; number >>= 7)
		text_add_char(&column->bytes, (char)(number | 128));
	text_add_char(&column->bytes, (char)number);
}

/*
 * For a number that is one of few in its context, as a callee is for its caller. Adds its rank among those
 * that the context has had, from 1; or, the first time, 0 and then the number.
 */
void page_column_recall(struct page_column *column, uint32_t context, uint32_t number);
/* Leaves the column empty. */
void page_column_write(struct page_column *column, const char *name, struct sink *sink);

/* Two columns. A zeroed one is empty. */
struct page_weights {
	struct page_column counts, periods;
	uint64_t usual; /* a sample's period */
};

/* A period is stored as 0 if its samples weigh as the last did, and else as one more than it is. */
void page_weights_add(struct page_weights *weights, uint64_t count, uint64_t period);
/* Leaves them empty. */
void page_weights_write(struct page_weights *weights, const char *name, struct sink *sink);
