/*
 * The checked cursor that every outside byte goes through. Failure sticks: read a group of fields,
 * then test `failed` once, before using any of them. A failed read yields zero.
 */
#pragma once

#include <string.h>

#include "base/macros.h"

struct cursor {
	const uint8_t *pos, *end;
	bool swap; /* the data is in the other byte order */
	bool failed;
};

static inline struct cursor cursor_over(const void *bytes, size_t size, bool swap)
{
	const uint8_t *start = bytes ? bytes : "";
	return (struct cursor){ .pos = start, .end = start + size, .swap = swap };
}

static inline size_t cursor_left(const struct cursor *c)
{
	return (size_t)(c->end - c->pos);
}

/* Leaves nothing to read, so that later reads fail without testing the flag. */
static inline void cursor_fail(struct cursor *c)
{
	c->failed = true;
	c->pos = c->end;
}

/* Steps over count * width bytes and returns their start, or NULL. */
static ALWAYS_INLINE const uint8_t *cursor_take(struct cursor *c, uint64_t count, size_t width)
{
	size_t bytes;
	if (UNLIKELY(__builtin_mul_overflow(count, width, &bytes) || bytes > cursor_left(c))) {
		cursor_fail(c);
		return NULL;
	}
	c->pos += bytes;
	return c->pos - bytes;
}

/* Steps over count * width bytes and returns a cursor over just those. */
static ALWAYS_INLINE struct cursor cursor_split(struct cursor *c, uint64_t count, size_t width)
{
	const uint8_t *start = cursor_take(c, count, width);
	return (struct cursor){
		.pos = start ? start : c->end, .end = c->pos, .swap = c->swap, .failed = c->failed
	};
}

/* A cursor over what follows the first `offset` bytes. */
static ALWAYS_INLINE struct cursor cursor_at(struct cursor c, uint64_t offset)
{
	cursor_take(&c, offset, 1);
	return c;
}

/* A cursor over `size` bytes at `offset`. */
static inline struct cursor cursor_slice(struct cursor c, uint64_t offset, uint64_t size)
{
	cursor_take(&c, offset, 1);
	return cursor_split(&c, size, 1);
}

static ALWAYS_INLINE uint8_t cursor_u8(struct cursor *c)
{
	const uint8_t *byte = cursor_take(c, 1, 1);
	return byte ? *byte : 0;
}

#define DEFINE_CURSOR_READ(bits)                                                                             \
	static ALWAYS_INLINE uint##bits##_t cursor_u##bits(struct cursor *c)                                 \
	{                                                                                                    \
		uint##bits##_t value;                                                                        \
		if (UNLIKELY(cursor_left(c) < sizeof(value))) {                                              \
			cursor_fail(c);                                                                      \
			return 0;                                                                            \
		}                                                                                            \
		memcpy(&value, c->pos, sizeof(value));                                                       \
		c->pos += sizeof(value);                                                                     \
		return UNLIKELY(c->swap) ? __builtin_bswap##bits(value) : value;                             \
	}
DEFINE_CURSOR_READ(16)
DEFINE_CURSOR_READ(32)
DEFINE_CURSOR_READ(64)
#undef DEFINE_CURSOR_READ

/* An unsigned number of 1, 2, 4 or 8 bytes. */
uint64_t cursor_uint(struct cursor *c, size_t width);
uint64_t cursor_uleb(struct cursor *c);
int64_t cursor_sleb(struct cursor *c);
/* A string up to and including its NUL. Yields "" on failure. */
const char *cursor_string(struct cursor *c);
