/* What a fuzz target provides to main.c, and what it may use. */
#pragma once

#include <err.h>
#include <errno.h>
#include <stdio.h>

#include "base/error.h"
#include "base/file.h"
#include "base/vec.h"

struct seeds {
	struct text *items;
	size_t len, cap;
};

/* Returns 0, or aborts. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
/* Adds valid inputs, and returns how many mutations of them take about a second under the sanitizers. */
unsigned fuzz_prepare(struct seeds *seeds);

#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))

static inline _Noreturn void fuzz_fail(const char *file, int line, const char *condition)
{
	fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, condition);
	abort();
}

static inline void seeds_add(struct seeds *seeds, const void *bytes, size_t size)
{
	REQUIRE(vec_cover(seeds, seeds->len));
	text_add(vec_last(seeds), bytes, size);
}

static inline void seeds_add_file(struct seeds *seeds, const char *path)
{
	REQUIRE(vec_cover(seeds, seeds->len));
	errno = file_read(path, SIZE_MAX, vec_last(seeds));
	if (errno)
		err(2, "cannot read %s", path);
}

static inline void seeds_add_strings(struct seeds *seeds, const char *const *strings, size_t count)
{
	for (size_t i = 0; i < count; i++)
		seeds_add(seeds, strings[i], strlen(strings[i]));
}

/* The input up to its first NUL, with no spare room after it that would hide an overrun. Free it. */
static inline char *fuzz_string(const uint8_t *data, size_t size)
{
	char *string = strndup(size ? (const char *)data : "", size);
	REQUIRE(string);
	return string;
}

/* Whatever the input, a message is one line that a terminal will not obey. */
static inline void require_printable(const char *message)
{
	REQUIRE(*message);
	for (; *message; message++)
		REQUIRE((uint8_t)*message >= ' ' && *message != 0x7f);
}

/* Checks the error's message, if there is one, and frees it. */
static inline bool fuzz_succeeded(struct wick_error *error)
{
	if (!error)
		return true;
	require_printable(error_message(error));
	error_free(error);
	return false;
}
