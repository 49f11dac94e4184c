/*
 * Errors and notices. A function that can fail returns an error object, and NULL means success.
 * The caller owns the object. What does not stop the job is a notice, handed to a hook.
 */
#pragma once

#include "base/macros.h"

struct wick_error;

/* Each of these returns a valid error even when memory has run out. */
MUST_CHECK __attribute__((returns_nonnull)) struct wick_error *error_no_memory(void);
MUST_CHECK __attribute__((returns_nonnull))
PRINTF_LIKE(1, 2) struct wick_error *error_new(const char *format, ...);
/* "<message>: <what errno `code` means>" */
MUST_CHECK __attribute__((returns_nonnull))
PRINTF_LIKE(2, 3) struct wick_error *error_from_errno(int code, const char *format, ...);
/* "<message>: <cause>". Takes over `cause`, which must not be NULL. */
MUST_CHECK __attribute__((returns_nonnull))
PRINTF_LIKE(2, 3) struct wick_error *error_wrap(struct wick_error *cause, const char *format, ...);

/* Adds an excerpt that marks `length` bytes from `at` in `text`, which the user typed. Takes over `error`. */
MUST_CHECK __attribute__((returns_nonnull)) struct wick_error *
error_point_at(struct wick_error *error, const char *text, size_t at, size_t length);

/* Returns `first` if it is an error, else `second`, and frees the other. */
MUST_CHECK struct wick_error *error_first(struct wick_error *first, struct wick_error *second);

/* One line, without control characters. Lives as long as the error. */
const char *error_message(const struct wick_error *error);
/*
 * NULL, or two lines that each end with a newline: the faulty text, and a caret under the place. Wrapping
 * keeps it. Lives as long as the error.
 */
const char *error_excerpt(const struct wick_error *error);
/* The errno behind the error, or 0. */
int error_code(const struct wick_error *error);
void error_free(struct wick_error *error);

/* Returns from the calling function if `call` fails. */
#define TRY(call)                                                                                            \
	do {                                                                                                 \
		struct wick_error *failure_ = (call);                                                        \
		if (failure_)                                                                                \
			return failure_;                                                                     \
	} while (0)

/* Returns from the calling function if an allocation yields NULL or false. */
#define TRY_ALLOC(allocation)                                                                                \
	do {                                                                                                 \
		if (UNLIKELY(!(allocation)))                                                                 \
			return error_no_memory();                                                            \
	} while (0)

/* Where notices go. A zeroed notifier discards them. */
struct notifier {
	void (*emit)(void *context, const char *line);
	void *context;
};

PRINTF_LIKE(2, 3) void notify(const struct notifier *notifier, const char *format, ...);
