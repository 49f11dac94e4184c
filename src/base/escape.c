#include "base/escape.h"

#define REPLACEMENT "\xef\xbf\xbd"

void text_vformat_printable(struct text *text, const char *format, va_list args)
{
	AUTO(text_release) struct text raw = { 0 };
	text_vformat(&raw, format, args);
	text_add_printable(text, text_string(&raw));
	text->failed |= raw.failed;
}

void text_mask(struct text *text, size_t start, char separator, char stand_in)
{
	for (size_t i = start; i < text->len; i++)
		if (text->data[i] == separator)
			text->data[i] = stand_in;
}

/* Adds one character that needs no escape, and returns the next. XML forbids U+FFFE and U+FFFF. */
static const char *add_character(struct text *text, const char *string)
{
	size_t size = utf8_length(string);
	if (size && !starts_with(string, "\xef\xbf\xbe") && !starts_with(string, "\xef\xbf\xbf"))
		text_add(text, string, size);
	else
		text_add_string(text, REPLACEMENT);
	return string + MAX(size, 1);
}

void text_add_utf8(struct text *text, const char *string)
{
	size_t plain = 0;
	while (string[plain] && (uint8_t)string[plain] < 0x80)
		plain++;
	text_add(text, string, plain);
	for (string += plain; *string;)
		string = add_character(text, string);
}

void text_add_json(struct text *text, const char *string)
{
	text_add_char(text, '"');
	while (*string) {
		if ((uint8_t)*string < ' ' || strchr("\"\\<", *string))
			text_format(text, "\\u%04x", *string++);
		else
			string = add_character(text, string);
	}
	text_add_char(text, '"');
}

void text_add_xml(struct text *text, const char *string)
{
	while (*string) {
		if ((uint8_t)*string < ' ') {
			text_add_string(text, REPLACEMENT);
			string++;
		} else if (strchr("<>&\"'", *string)) {
			text_format(text, "&#%d;", *string++);
		} else {
			string = add_character(text, string);
		}
	}
}

static size_t step(const char *string)
{
	size_t size = utf8_length(string);
	return MAX(size, 1);
}

size_t utf8_prefix(const char *string, size_t count)
{
	size_t size = 0;
	for (; count && string[size]; count--)
		size += step(string + size);
	return size;
}

size_t utf8_count(const char *string)
{
	size_t count = 0;
	for (; *string; string += step(string))
		count++;
	return count;
}
