#include "trace/scan.h"

bool scan_equals(struct cursor text, const char *string)
{
	return scan_skip(&text, string) && !cursor_left(&text);
}

bool scan_contains(struct cursor text, const char *string)
{
	return memmem(text.pos, cursor_left(&text), string, strlen(string));
}

/* Above 35 for anything but a letter or a digit. */
static unsigned digit_value(char c)
{
	if (c >= '0' && c <= '9')
		return (unsigned)(c - '0');
	unsigned letter = (unsigned)((c | ' ') - 'a');
	return letter < 26 ? letter + 10 : UINT8_MAX;
}

bool scan_is_word_character(char c)
{
	return c == '_' || digit_value(c) < 36;
}

bool scan_skip(struct cursor *c, const char *string)
{
	size_t size = strlen(string);
	return cursor_left(c) >= size && !memcmp(c->pos, string, size) && cursor_take(c, size, 1);
}

void scan_skip_blanks(struct cursor *c)
{
	while (scan_peek(c) == ' ' || scan_peek(c) == '\t' || scan_peek(c) == '\n')
		cursor_u8(c);
}

struct cursor scan_until(struct cursor *c, const char *string)
{
	const uint8_t *found = memmem(c->pos, cursor_left(c), string, strlen(string));
	struct cursor before = cursor_split(c, found ? (size_t)(found - c->pos) : cursor_left(c), 1);
	scan_skip(c, string);
	return before;
}

struct cursor scan_word(struct cursor *c)
{
	struct cursor word = *c;
	while (scan_is_word_character(scan_peek(c)))
		cursor_u8(c);
	word.end = c->pos;
	return word;
}

uint64_t scan_digits(struct cursor *c, unsigned base)
{
	uint64_t value = 0;
	if (digit_value(scan_peek(c)) >= base)
		cursor_fail(c);
	for (unsigned digit; (digit = digit_value(scan_peek(c))) < base;) {
		cursor_u8(c);
		if (__builtin_mul_overflow(value, base, &value) ||
		    __builtin_add_overflow(value, digit, &value))
			cursor_fail(c);
	}
	return value;
}
