/* Any bytes as text that stays text. Invalid UTF-8 becomes U+FFFD. */
#pragma once

#include "base/text.h"

/* As text_vformat, and then as text_add_printable. */
PRINTF_LIKE(2, 0) void text_vformat_printable(struct text *text, const char *format, va_list args);
/* Keeps a separator out of the name that the text has from `start` on. */
void text_mask(struct text *text, size_t start, char separator, char stand_in);
void text_add_utf8(struct text *text, const char *string);
/* A quoted JSON string that is safe inside an HTML script element too. */
void text_add_json(struct text *text, const char *string);
/* For the content or an attribute of an XML or HTML element. */
void text_add_xml(struct text *text, const char *string);

/* How many bytes the first `count` characters take. */
size_t utf8_prefix(const char *string, size_t count);
size_t utf8_count(const char *string);
