/* The layout of what doctor prints: headings, and under them rows that are wrapped to the width. */
#pragma once

#include "base/text.h"

enum verdict {
	VERDICT_NONE, /* a plain fact */
	VERDICT_GOOD,
	VERDICT_NOTE, /* something is lacking, which most profiles can do without */
	VERDICT_BAD,
	VERDICTS,
};

/* Zero it and set the first two fields. */
struct account {
	struct text *out;
	size_t width;
	size_t counts[VERDICTS]; /* of the rows so far */
};

/* Whatever these are given is made printable. */
PRINTF_LIKE(2, 3) void account_heading(struct account *account, const char *format, ...);
/* Without a label the text starts in the label's place. */
PRINTF_LIKE(4, 5)
void account_row(struct account *account, enum verdict verdict, const char *label, const char *format, ...);
/* A command that mends the latest row. It stays on one line, so that it can be copied. */
PRINTF_LIKE(2, 3) void account_command(struct account *account, const char *format, ...);
/* Advice on the latest row, which had no label. */
void account_advice(struct account *account, const char *advice);
PRINTF_LIKE(2, 3) void account_paragraph(struct account *account, const char *format, ...);

struct size_text {
	char text[16];
};

/* "512 KiB", "1.5 GiB" */
struct size_text size_in_words(uint64_t bytes);
