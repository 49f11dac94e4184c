/* Steps through text that has no NUL at its end. */
#pragma once

#include "base/cursor.h"

/* 0 at the end. */
static inline char scan_peek(const struct cursor *c)
{
	return (char)(cursor_left(c) ? *c->pos : 0);
}

bool scan_equals(struct cursor text, const char *string);
bool scan_contains(struct cursor text, const char *string);
bool scan_is_word_character(char c);

/* Steps over the string if it comes next. */
bool scan_skip(struct cursor *c, const char *string);
void scan_skip_blanks(struct cursor *c);
/* Returns what comes before the string, and steps over both. Without the string, returns all the rest. */
struct cursor scan_until(struct cursor *c, const char *string);
/* Letters, digits and underscores; there may be none. */
struct cursor scan_word(struct cursor *c);
/* Fails the cursor if no digit comes next, or if the number is too large. */
uint64_t scan_digits(struct cursor *c, unsigned base);
