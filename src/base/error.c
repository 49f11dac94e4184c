#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

#include "base/escape.h"

struct wick_error {
	int code;
	const char *message;
	char *excerpt;
};

/* How much of a long text an excerpt shows on each side of the place, in bytes. */
enum {
	EXCERPT_MARGIN = 36
};

static const struct wick_error no_memory = { ENOMEM, "out of memory" };

struct wick_error *error_no_memory(void)
{
	return (struct wick_error *)&no_memory;
}

/* Messages quote paths and names from outside, which must not break the line or reach the terminal. */
static PRINTF_LIKE(3, 0) struct wick_error *error_build(int code, const char *cause, const char *format,
							va_list args)
{
	AUTO(text_release) struct text line = { 0 };
	text_vformat_printable(&line, format, args);
	if (cause) {
		text_add_string(&line, ": ");
		text_add_string(&line, cause);
	}
	const char *message = text_string(&line);
	struct wick_error *error = line.failed ? NULL : malloc(sizeof(*error) + line.len + 1);
	if (!error)
		return error_no_memory();
	*error = (struct wick_error){ code, memcpy(error + 1, message, line.len + 1) };
	return error;
}

struct wick_error *error_new(const char *format, ...)
{
	va_list args;
	va_start(args, format);
	struct wick_error *error = error_build(0, NULL, format, args);
	va_end(args);
	return error;
}

struct wick_error *error_from_errno(int code, const char *format, ...)
{
	char buffer[128];
	va_list args;
	va_start(args, format);
	struct wick_error *error = error_build(code, strerror_r(code, buffer, sizeof(buffer)), format, args);
	va_end(args);
	return error;
}

struct wick_error *error_wrap(struct wick_error *cause, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	struct wick_error *error = error_build(cause->code, cause->message, format, args);
	va_end(args);
	if (error != &no_memory && cause->excerpt)
		error->excerpt = MOVE(cause->excerpt);
	error_free(cause);
	return error;
}

static bool continues_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

static size_t count_characters(const char *from, const char *to)
{
	size_t count = 0;
	for (; from < to; from++)
		count += !continues_character(*from);
	return count;
}

struct wick_error *error_point_at(struct wick_error *error, const char *text, size_t at, size_t length)
{
	AUTO(text_release) struct text printable = { 0 }, excerpt = { 0 };
	text_add_printable(&printable, text);
	const char *shown = text_string(&printable);
	if (error == &no_memory || printable.failed)
		return error;
	size_t start = at - MIN(at, EXCERPT_MARGIN), end = MIN(at + length + EXCERPT_MARGIN, printable.len);
	while (start && continues_character(shown[start]))
		start--;
	while (continues_character(shown[end]))
		end++;
	const char *lead = start ? "..." : "";
	text_format(&excerpt, "%s%.*s%s\n", lead, (int)(end - start), shown + start, shown[end] ? "..." : "");
	text_add_repeated(&excerpt, ' ', strlen(lead) + count_characters(shown + start, shown + at));
	text_add_char(&excerpt, '^');
	text_add_repeated(&excerpt, '~', count_characters(shown + at + 1, shown + at + length));
	text_add_char(&excerpt, '\n');
	text_string(&excerpt);
	free(error->excerpt);
	error->excerpt = excerpt.failed ? NULL : MOVE(excerpt.data);
	return error;
}

struct wick_error *error_first(struct wick_error *first, struct wick_error *second)
{
	if (!first)
		return second;
	error_free(second);
	return first;
}

const char *error_message(const struct wick_error *error)
{
	return error->message;
}

const char *error_excerpt(const struct wick_error *error)
{
	return error->excerpt;
}

int error_code(const struct wick_error *error)
{
	return error->code;
}

void error_free(struct wick_error *error)
{
	if (!error || error == &no_memory)
		return;
	free(error->excerpt);
	free(error);
}

void notify(const struct notifier *notifier, const char *format, ...)
{
	if (!notifier->emit)
		return;
	AUTO(text_release) struct text line = { 0 };
	va_list args;
	va_start(args, format);
	text_vformat_printable(&line, format, args);
	va_end(args);
	notifier->emit(notifier->context, text_string(&line));
}
