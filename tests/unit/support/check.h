/* cmocka, and assertions about the product's errors and text. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdio.h>

#include "base/error.h"
#include "base/text.h"

/* Defines a test, for the list that RUN_TESTS takes. */
#define TEST(name) static void name(void **state __attribute__((unused)))
#define CASE(name) cmocka_unit_test(name)
#define RUN_TESTS(...)                                                                                       \
	int main(void)                                                                                       \
	{                                                                                                    \
		const struct CMUnitTest tests[] = { __VA_ARGS__ };                                           \
		return cmocka_run_group_tests(tests, NULL, NULL);                                            \
	}

#define skip_because(reason) (print_message("# skip: %s\n", reason), skip())

/* Like assert_true, but analysers can tell that nothing after a failure runs. */
#define require(condition) ((condition) ? (void)0 : check_failed(#condition, __FILE__, __LINE__))
/* These two free the error. */
#define assert_ok(call) check_ok(call, __FILE__, __LINE__)
#define assert_fails(call, part) check_fails(call, part, __FILE__, __LINE__)
#define assert_contains(string, part) check_contains(string, part, __FILE__, __LINE__)
/* Also empties the text. */
#define assert_text(text, expected) check_text(text, expected, __FILE__, __LINE__)

static inline _Noreturn void check_failed(const char *what, const char *file, int line)
{
	_assert_true(0, what, file, line);
	abort();
}

static inline void check_ok(struct wick_error *error, const char *file, int line)
{
	if (error)
		check_failed(error_message(error), file, line);
}

static inline void check_contains(const char *string, const char *part, const char *file, int line)
{
	if (!strstr(string, part))
		_assert_string_equal(string, part, file, line);
}

static inline void check_fails(struct wick_error *error, const char *part, const char *file, int line)
{
	check_contains(error ? error_message(error) : "(success)", error || *part ? part : "an error", file,
		       line);
	error_free(error);
}

static inline void check_text(struct text *text, const char *expected, const char *file, int line)
{
	_assert_string_equal(text_string(text), expected, file, line);
	text->len = 0;
}
