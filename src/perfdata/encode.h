/* Appending perf.data's building blocks to a buffer, in this machine's byte order. */
#pragma once

#include "base/text.h"
#include "perfdata/format.h"

static inline void put_u16(struct text *out, uint16_t value)
{
	value = out->swap ? __builtin_bswap16(value) : value;
	text_add(out, &value, sizeof(value));
}

static inline void put_u32(struct text *out, uint32_t value)
{
	value = out->swap ? __builtin_bswap32(value) : value;
	text_add(out, &value, sizeof(value));
}

static inline void put_u64(struct text *out, uint64_t value)
{
	value = out->swap ? __builtin_bswap64(value) : value;
	text_add(out, &value, sizeof(value));
}

static inline void put_words(struct text *out, const uint64_t *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		put_u64(out, words[i]);
}

static inline void put_uleb(struct text *out, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		text_add_char(out, (char)(value | 0x80));
	text_add_char(out, (char)value);
}

static inline void put_sleb(struct text *out, int64_t value)
{
	for (; value < -0x40 || value >= 0x40; value >>= 7)
		text_add_char(out, (char)(value | 0x80));
	text_add_char(out, (char)(value & 0x7f));
}

static inline void put_terminated(struct text *out, const char *string)
{
	text_add(out, string, strlen(string) + 1);
}

/* A string and its NUL, padded with zeros to a multiple of 8. */
static inline void put_padded(struct text *out, const char *string)
{
	size_t size = strlen(string);
	text_add(out, string, size);
	text_add_repeated(out, 0, ALIGN_UP(size + 1, 8) - size);
}

/* A string as feature sections hold it: its padded size, then the bytes. */
static inline void put_counted(struct text *out, const char *string)
{
	put_u32(out, (uint32_t)ALIGN_UP(strlen(string) + 1, 8));
	put_padded(out, string);
}

/* Returns where the record starts, for record_end. */
static inline size_t record_begin(struct text *out, uint32_t type, uint16_t misc)
{
	size_t start = out->len;
	put_u32(out, type);
	put_u16(out, misc);
	put_u16(out, 0);
	return start;
}

/*
 * Fills in the size, after padding a record that perf would find too short. One that is too long for that
 * field is taken back, and false is returned.
 */
static inline bool record_end(struct text *out, size_t start)
{
	if (!out->failed && out->len - start < EVENT_TYPE_RECORD_SIZE &&
	    record_at((const uint8_t *)out->data + start, out->swap).type == RECORD_EVENT_TYPE)
		text_add_repeated(out, 0, EVENT_TYPE_RECORD_SIZE - (out->len - start));
	if (out->failed || out->len - start > UINT16_MAX) {
		out->len = start;
		return false;
	}
	uint16_t size = (uint16_t)(out->len - start);
	size = out->swap ? __builtin_bswap16(size) : size;
	memcpy(out->data + start + offsetof(struct perf_event_header, size), &size, sizeof(size));
	return true;
}
