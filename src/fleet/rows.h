/*
 * ClickHouse's RowBinary format: numbers are little-endian, and a string or an array starts with its length
 * as a LEB128. Here too is the hash that all the tables' keys are made with.
 */
#pragma once

#include "base/fingerprint.h"
#include "perfdata/encode.h"

#define EMPTY_ROWS ((struct text){ .swap = HOST_BIG_ENDIAN })

static inline void put_u8(struct text *out, unsigned value)
{
	text_add_char(out, (char)value);
}

/* NULL is written as an empty one. */
static inline void put_string(struct text *out, const char *string)
{
	put_uleb(out, string ? strlen(string) : 0);
	text_add_string(out, string ? string : "");
}

/* An array's length, which cannot be more than what is left. */
static inline size_t take_length(struct cursor *row)
{
	uint64_t length = cursor_uleb(row);
	if (length > cursor_left(row))
		cursor_fail(row);
	return row->failed ? 0 : (size_t)length;
}

/* Returns the string, which lives in `room` until that changes. */
static inline const char *take_string(struct cursor *row, struct text *room)
{
	size_t length = take_length(row);
	room->len = 0;
	text_add(room, cursor_take(row, length, 1), length);
	return text_string(room);
}

/* A cursor over the items of an array whose items are all as wide. */
static inline struct cursor take_array(struct cursor *row, size_t width)
{
	return cursor_split(row, take_length(row), width);
}

/* Fixed for good: the first half of a fingerprint. */
static inline uint64_t hash_bytes(const void *bytes, size_t size)
{
	struct fingerprinter hash = { 0 };
	fingerprinter_add(&hash, bytes ? bytes : "", size);
	struct fingerprint whole = fingerprinter_finish(hash);
	struct cursor half = cursor_over(whole.bytes, sizeof(uint64_t), HOST_BIG_ENDIAN);
	return cursor_u64(&half);
}

static inline uint64_t hash_text(const struct text *text)
{
	return hash_bytes(text->data, text->len);
}
