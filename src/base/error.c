#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

#include "base/text.h"

struct wick_error {
	int code;
	const char *message;
};

static const struct wick_error no_memory = { ENOMEM, "out of memory" };

struct wick_error *error_no_memory(void)
{
	return (struct wick_error *)&no_memory;
}

/* Messages quote paths and names from outside, which must not break the line or reach the terminal. */
static PRINTF_LIKE(2, 0) void format_line(struct text *line, const char *format, va_list args)
{
	AUTO(text_release) struct text raw = { 0 };
	text_vformat(&raw, format, args);
	text_add_printable(line, text_string(&raw));
	line->failed |= raw.failed;
}

static PRINTF_LIKE(3, 0) struct wick_error *error_build(int code, const char *cause, const char *format,
							va_list args)
{
	AUTO(text_release) struct text line = { 0 };
	format_line(&line, format, args);
	if (cause) {
		text_add_string(&line, ": ");
		text_add_string(&line, cause);
	}
	const char *message = text_string(&line);
	struct wick_error *error = line.failed ? NULL : malloc(sizeof(*error) + line.len + 1);
	if (!error)
		return error_no_memory();
	error->code = code;
	error->message = memcpy(error + 1, message, line.len + 1);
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
	error_free(cause);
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

int error_code(const struct wick_error *error)
{
	return error->code;
}

void error_free(struct wick_error *error)
{
	if (error != &no_memory)
		free(error);
}

void notify(const struct notifier *notifier, const char *format, ...)
{
	if (!notifier->emit)
		return;
	AUTO(text_release) struct text line = { 0 };
	va_list args;
	va_start(args, format);
	format_line(&line, format, args);
	va_end(args);
	notifier->emit(notifier->context, text_string(&line));
}
