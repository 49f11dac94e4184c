/* Builds binary data in a chosen byte order, without the product's encoders. */
#pragma once

#include "base/cursor.h"
#include "base/text.h"

struct bytes {
	bool big_endian;
	struct text text;
};

/* A run of bytes spelled out in place. */
struct span {
	const uint8_t *data;
	size_t size;
};
#define SPAN(...) ((struct span){ (const uint8_t[]){ __VA_ARGS__ }, sizeof((uint8_t[]){ __VA_ARGS__ }) })

void bytes_release(struct bytes *bytes);
void bytes_add(struct bytes *bytes, const void *data, size_t size);
void bytes_uint(struct bytes *bytes, uint64_t value, size_t width);
void bytes_uleb(struct bytes *bytes, uint64_t value);
void bytes_sleb(struct bytes *bytes, int64_t value);
/* With its NUL, and then zeros up to a length that is a multiple of `alignment`. */
void bytes_string(struct bytes *bytes, const char *string, size_t alignment);
/* Adds zeros up to `size`. */
void bytes_pad(struct bytes *bytes, size_t size);
/* Overwrites a number that was added before. */
void bytes_patch(struct bytes *bytes, size_t at, uint64_t value, size_t width);
struct cursor bytes_cursor(const struct bytes *bytes);

#define BYTES_WORDS(bytes, width, ...)                                                                       \
	bytes_words(bytes, width, (const uint64_t[]){ __VA_ARGS__ }, ARRAY_LEN(((uint64_t[]){ __VA_ARGS__ })))
void bytes_words(struct bytes *bytes, size_t width, const uint64_t *words, size_t count);
