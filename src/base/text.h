/*
 * A growable buffer for text or bytes. Running out of memory sticks: add freely, then test `failed`.
 * A zeroed buffer is empty.
 */
#pragma once

#include <stdarg.h>
#include <string.h>

#include "base/macros.h"

struct text {
	char *data;
	size_t len, cap;
	bool failed;
	bool swap; /* binary numbers go in in the other byte order, as a cursor can take them out */
};

MUST_CHECK bool text_grow(struct text *text, size_t extra);
void text_release(struct text *text);

/* Room for `extra` more bytes, or NULL. Add what was written there to `len`. */
static ALWAYS_INLINE char *text_room(struct text *text, size_t extra)
{
	if (UNLIKELY(text->cap - text->len <= extra) && !text_grow(text, extra))
		return NULL;
	return text->data + text->len;
}

static ALWAYS_INLINE void text_add(struct text *text, const void *bytes, size_t size)
{
	char *room = text_room(text, size);
	if (LIKELY(room && size)) {
		memcpy(room, bytes, size);
		text->len += size;
	}
}

static ALWAYS_INLINE void text_add_char(struct text *text, char c)
{
	text_add(text, &c, 1);
}

static ALWAYS_INLINE void text_add_string(struct text *text, const char *string)
{
	text_add(text, string, strlen(string));
}

void text_add_repeated(struct text *text, char c, size_t count);
/* Adds a name from outside, with '?' for each byte of a control character. The length stays. */
void text_add_printable(struct text *text, const char *string);
/* Right-aligned with spaces in a field of at least `width`. */
void text_add_decimal(struct text *text, uint64_t value, unsigned width);
void text_add_signed(struct text *text, int64_t value, unsigned width);
void text_add_hex(struct text *text, uint64_t value, unsigned width);
/* Exactly `digits` decimal digits, with leading zeros. */
void text_add_digits(struct text *text, uint64_t value, unsigned digits);
/* What "%*.2f%%" prints, for a percentage that is not negative. */
void text_add_percent(struct text *text, double percent, unsigned width);
PRINTF_LIKE(2, 3) void text_format(struct text *text, const char *format, ...);
PRINTF_LIKE(2, 0) void text_vformat(struct text *text, const char *format, va_list args);

/* The contents with a NUL after them, valid until the next change. */
const char *text_string(struct text *text);

/* Writes "%16llx" into exactly 16 bytes. */
void format_address(char *field, uint64_t value);

static inline bool starts_with(const char *string, const char *prefix)
{
	return !strncmp(string, prefix, strlen(prefix));
}

static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

bool ends_with(const char *string, const char *suffix);
/* Whether `word` is one of the blank-separated `words`. */
bool has_word(const char *words, const char *word);
/* Whether `string` starts with one of them. */
bool has_start_of(const char *words, const char *string);
/* What follows the last '/'. */
const char *path_base(const char *path);
/* The length of the valid UTF-8 sequence at `string`, or 0. */
size_t utf8_length(const char *string);
