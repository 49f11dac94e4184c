#include "base/text.h"

#include <stdio.h>

bool text_grow(struct text *text, size_t extra)
{
	size_t cap = MAX(text->len + extra + 1, MAX(text->cap * 2, 128));
	char *data = extra < SIZE_MAX / 4 ? realloc(text->data, cap) : NULL;
	if (!data) {
		text->failed = true;
		return false;
	}
	text->data = data;
	text->cap = cap;
	return true;
}

void text_release(struct text *text)
{
	free(text->data);
	*text = (struct text){ 0 };
}

void text_add_repeated(struct text *text, char c, size_t count)
{
	char *room = text_room(text, count);
	if (room) {
		memset(room, c, count);
		text->len += count;
	}
}

/* C1 controls, which terminals obey, and what ends a line or turns the direction of the text. */
static bool is_control(const uint8_t *bytes, size_t size)
{
	/* A byte of no character is a C1 control to a terminal that is not set to UTF-8. */
	if (!size)
		return bytes[0] < 0xa0;
	uint32_t point = bytes[0] & (0x7fu >> size);
	for (size_t i = 1; i < size; i++)
		point = point << 6 | (bytes[i] & 0x3fu);
	return point < 0xa0 || point == 0x61c || point == 0x200e || point == 0x200f ||
	       (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
}

void text_add_printable(struct text *text, const char *string)
{
	size_t size = strlen(string);
	char *room = text_room(text, size);
	if (!room)
		return;
	for (size_t i = 0; i < size; i++) {
		uint8_t byte = (uint8_t)string[i];
		room[i] = (char)byte;
		if (LIKELY(byte >= ' ' && byte < 0x7f))
			continue;
		size_t valid = utf8_length(string + i), taken = MAX(valid, 1);
		if (valid == 1 || is_control((const uint8_t *)string + i, valid))
			memset(room + i, '?', taken);
		else
			memcpy(room + i, string + i, taken);
		i += taken - 1;
	}
	text->len += size;
}

static const char digit_pairs[] = "00010203040506070809101112131415161718192021222324"
				  "25262728293031323334353637383940414243444546474849"
				  "50515253545556575859606162636465666768697071727374"
				  "75767778798081828384858687888990919293949596979899";

/* Fills the `digits` bytes before `end`. */
static ALWAYS_INLINE void put_digits(char *end, uint64_t value, unsigned digits)
{
#pragma GCC unroll 3
	for (; digits >= 2; digits -= 2, value /= 100) {
		end -= 2;
		memcpy(end, digit_pairs + value % 100 * 2, 2);
	}
	if (digits)
		end[-1] = (char)('0' + value % 10);
}

static ALWAYS_INLINE unsigned count_digits(uint64_t value)
{
	unsigned digits = 1;
	for (; value >= 10000; value /= 10000)
		digits += 4;
	return digits + (value >= 10) + (value >= 100) + (value >= 1000);
}

static ALWAYS_INLINE void add_number(struct text *text, uint64_t magnitude, bool negative, unsigned width)
{
	unsigned digits = count_digits(magnitude);
	unsigned size = MAX(width, digits + negative);
	char *room = text_room(text, MAX(size, 16));
	if (!room)
		return;
	memset(room, ' ', 16);
	if (UNLIKELY(size > 16))
		memset(room, ' ', size);
	put_digits(room + size, magnitude, digits);
	if (negative)
		room[size - digits - 1] = '-';
	text->len += size;
}

void text_add_decimal(struct text *text, uint64_t value, unsigned width)
{
	add_number(text, value, false, width);
}

void text_add_signed(struct text *text, int64_t value, unsigned width)
{
	add_number(text, value < 0 ? -(uint64_t)value : (uint64_t)value, value < 0, width);
}

void text_add_digits(struct text *text, uint64_t value, unsigned digits)
{
	char *room = text_room(text, digits);
	if (!room)
		return;
	text->len += digits;
	/* Each line of `script` has microseconds. */
	if (digits == 6)
		put_digits(room + 6, value, 6);
	else
		put_digits(room + digits, value, digits);
}

void format_address(char *field, uint64_t value)
{
	memset(field, ' ', 16);
	char *digit = field + 16;
	do {
		*--digit = "0123456789abcdef"[value & 15];
		value >>= 4;
	} while (value);
}

void text_add_hex(struct text *text, uint64_t value, unsigned width)
{
	char field[16];
	format_address(field, value);
	unsigned digits = (67 - (unsigned)__builtin_clzll(value | 1)) / 4;
	if (width > digits)
		text_add_repeated(text, ' ', width - digits);
	text_add(text, field + sizeof(field) - digits, digits);
}

void text_add_percent(struct text *text, double percent, unsigned width)
{
	double scaled = percent < 1e9 ? percent * 100 : 0.5;
	uint64_t hundredths = (uint64_t)scaled;
	double rest = scaled - (double)hundredths;
	/* Near a tie the scaling may have rounded the wrong way; only printf knows the exact digits. */
	if (rest > 0.499 && rest < 0.501) {
		text_format(text, "%*.2f%%", (int)width, percent);
		return;
	}
	hundredths += rest > 0.5;
	text_add_decimal(text, hundredths / 100, width > 3 ? width - 3 : 0);
	text_add_char(text, '.');
	text_add_digits(text, hundredths % 100, 2);
	text_add_char(text, '%');
}

void text_vformat(struct text *text, const char *format, va_list args)
{
	for (size_t wanted = 64; text_room(text, wanted);) {
		va_list copy;
		va_copy(copy, args);
		int size = vsnprintf(text->data + text->len, text->cap - text->len, format, copy);
		va_end(copy);
		if (size < 0) {
			text->failed = true;
			return;
		}
		wanted = (size_t)size;
		if (wanted < text->cap - text->len) {
			text->len += wanted;
			return;
		}
	}
}

void text_format(struct text *text, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	text_vformat(text, format, args);
	va_end(args);
}

const char *text_string(struct text *text)
{
	char *end = text_room(text, 0);
	if (!end)
		return "";
	*end = '\0';
	return text->data;
}

bool ends_with(const char *string, const char *suffix)
{
	size_t size = strlen(string), tail = strlen(suffix);
	return size >= tail && !strcmp(string + size - tail, suffix);
}

const char *path_base(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}

size_t utf8_length(const char *string)
{
	static const uint32_t smallest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	const uint8_t *bytes = (const uint8_t *)string;
	if (bytes[0] < 0x80)
		return 1;
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
		return 0;
	size_t size = 2u + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
	uint32_t point = bytes[0] & (0x7fu >> size);
	for (size_t i = 1; i < size; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		point = point << 6 | (bytes[i] & 0x3fu);
	}
	bool surrogate = point >= 0xd800 && point <= 0xdfff;
	return point >= smallest[size] && point <= 0x10ffff && !surrogate ? size : 0;
}

bool has_word(const char *words, const char *word)
{
	for (size_t size; *words; words += size + strspn(words + size, " ")) {
		size = strcspn(words, " ");
		if (size == strlen(word) && !strncmp(words, word, size))
			return true;
	}
	return false;
}

bool has_start_of(const char *words, const char *string)
{
	for (size_t size; *words; words += size + strspn(words + size, " ")) {
		size = strcspn(words, " ");
		if (!strncmp(words, string, size))
			return true;
	}
	return false;
}
