#include "support/bytes.h"

void bytes_release(struct bytes *bytes)
{
	text_release(&bytes->text);
}

void bytes_add(struct bytes *bytes, const void *data, size_t size)
{
	text_add(&bytes->text, data, size);
}

void bytes_patch(struct bytes *bytes, size_t at, uint64_t value, size_t width)
{
	for (size_t i = 0; i < width; i++)
		bytes->text.data[at + (bytes->big_endian ? width - 1 - i : i)] = (char)(value >> 8 * i);
}

void bytes_pad(struct bytes *bytes, size_t size)
{
	text_add_repeated(&bytes->text, 0, size - bytes->text.len);
}

void bytes_uint(struct bytes *bytes, uint64_t value, size_t width)
{
	bytes_pad(bytes, bytes->text.len + width);
	bytes_patch(bytes, bytes->text.len - width, value, width);
}

void bytes_words(struct bytes *bytes, size_t width, const uint64_t *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		bytes_uint(bytes, words[i], width);
}

void bytes_uleb(struct bytes *bytes, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		bytes_uint(bytes, value | 0x80, 1);
	bytes_uint(bytes, value, 1);
}

void bytes_sleb(struct bytes *bytes, int64_t value)
{
	for (; value < -64 || value > 63; value >>= 7)
		bytes_uint(bytes, (uint64_t)value | 0x80, 1);
	bytes_uint(bytes, (uint64_t)value & 0x7f, 1);
}

void bytes_string(struct bytes *bytes, const char *string, size_t alignment)
{
	size_t start = bytes->text.len;
	bytes_add(bytes, string, strlen(string));
	bytes_pad(bytes, start + ALIGN_UP(strlen(string) + 1, alignment));
}

struct cursor bytes_cursor(const struct bytes *bytes)
{
	return cursor_over(bytes->text.data, bytes->text.len, bytes->big_endian != HOST_BIG_ENDIAN);
}
