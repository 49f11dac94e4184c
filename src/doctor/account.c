#include "doctor/account.h"

#include <stdio.h>

#include "base/escape.h"

enum {
	LABEL_COLUMN = 8,
	VALUE_COLUMN = 28,
	/* Whatever the terminal's width, text is neither squeezed nor hard to follow. */
	NARROWEST = 60,
	WIDEST = 110,
};

#define FIX "fix: "

/* The line has been filled up to `column`, where the further ones start too. No word is broken. */
static void add_wrapped(struct account *account, size_t column, const char *words)
{
	size_t width = MIN(MAX(account->width, NARROWEST), WIDEST), room = width - column;
	for (size_t fits; words[fits = utf8_prefix(words, room)];) {
		const char *blank = memrchr(words, ' ', fits + 1) ?: strchr(words + fits, ' ');
		if (!blank)
			break;
		text_add(account->out, words, (size_t)(blank - words));
		text_add_char(account->out, '\n');
		text_add_repeated(account->out, ' ', column);
		words = blank + 1;
	}
	text_format(account->out, "%s\n", words);
}

static PRINTF_LIKE(3, 0) void add_formatted(struct account *account, size_t column, const char *format,
					    va_list args)
{
	AUTO(text_release) struct text words = { 0 };
	text_vformat_printable(&words, format, args);
	add_wrapped(account, column, text_string(&words));
	account->out->failed |= words.failed;
}

void account_heading(struct account *account, const char *format, ...)
{
	if (account->counts[VERDICT_NONE])
		text_add_char(account->out, '\n');
	va_list args;
	va_start(args, format);
	text_vformat_printable(account->out, format, args);
	va_end(args);
	text_add_char(account->out, '\n');
}

void account_row(struct account *account, enum verdict verdict, const char *label, const char *format, ...)
{
	static const char *const marks[VERDICTS] = { "", "ok", "note", "BAD" };
	account->counts[verdict]++;
	text_format(account->out, "  %-*s", LABEL_COLUMN - 2, marks[verdict]);
	if (label)
		text_format(account->out, "%-*s", VALUE_COLUMN - LABEL_COLUMN, label);
	va_list args;
	va_start(args, format);
	add_formatted(account, label ? VALUE_COLUMN : LABEL_COLUMN, format, args);
	va_end(args);
}

void account_command(struct account *account, const char *format, ...)
{
	text_format(account->out, "%*s" FIX, VALUE_COLUMN, "");
	va_list args;
	va_start(args, format);
	text_vformat_printable(account->out, format, args);
	va_end(args);
	text_add_char(account->out, '\n');
}

void account_advice(struct account *account, const char *advice)
{
	text_format(account->out, "%*s" FIX, LABEL_COLUMN, "");
	add_wrapped(account, LABEL_COLUMN + strlen(FIX), advice);
}

void account_paragraph(struct account *account, const char *format, ...)
{
	text_add_char(account->out, '\n');
	va_list args;
	va_start(args, format);
	add_formatted(account, 0, format, args);
	va_end(args);
}

struct size_text size_in_words(uint64_t bytes)
{
	static const char *const units[] = { "bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };
	size_t unit = bytes ? (size_t)(63 - __builtin_clzll(bytes)) / 10 : 0;
	double amount = (double)bytes / (double)BIT(10 * unit);
	struct size_text size;
	snprintf(size.text, sizeof(size.text), "%.*f %s", amount < 10 && bytes % BIT(10 * unit), amount,
		 units[unit]);
	return size;
}
