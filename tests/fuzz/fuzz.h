/* What a fuzz target provides to main.c or libFuzzer, and what it may use. */
#pragma once

#include <err.h>
#include <errno.h>
#include <fcntl.h>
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

static inline void seeds_release(struct seeds *seeds)
{
	vec_each(seed, seeds)
		text_release(seed);
	vec_release(seeds);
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

/*
 * Where a target has several ways to use an input, a last byte picks one. So a mutation elsewhere keeps the
 * way, and with it the coverage that the input was kept for.
 */
static inline size_t fuzz_take_way(const uint8_t *data, size_t *size, size_t ways)
{
	return *size ? data[--*size] % ways : 0;
}

/* Turns each seed into one for each way. */
static inline void seeds_multiply(struct seeds *seeds, size_t ways)
{
	for (size_t i = 0, count = seeds->len; i < count; i++) {
		for (size_t way = 1; way < ways; way++) {
			seeds_add(seeds, seeds->items[i].data, seeds->items[i].len);
			text_add_char(vec_last(seeds), (char)way);
		}
		text_add_char(&seeds->items[i], 0);
	}
}

/* Whether a recording has the short header of a stream, in either byte order. */
static inline bool fuzz_is_stream(const uint8_t *data, size_t size)
{
	return size >= 16 && data[8] + data[15] == 16;
}

/* Makes standard input a pipe with as much of the bytes as one can hold, and returns its name for a session.
 */
static inline const char *fuzz_pipe(const void *bytes, size_t size)
{
	int ends[2];
	REQUIRE(!pipe2(ends, O_CLOEXEC) && dup2(ends[0], STDIN_FILENO) >= 0);
	REQUIRE(!write_all(ends[1], bytes, MIN(size, (size_t)fcntl(ends[1], F_GETPIPE_SZ))));
	close(ends[0]);
	close(ends[1]);
	return "-";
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
