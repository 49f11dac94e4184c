/* Checks what programs pass to the library. Every refusal has the code EINVAL. */
#pragma once

#include <errno.h>

#include "base/arena.h"
#include "base/error.h"

/* Where the functions are that a list of events names without a file. */
#define OWN_PROGRAM "/proc/self/exe"

#define misuse(...) error_from_errno(EINVAL, __VA_ARGS__)

#define REQUIRE(pointer)                                                                                     \
	do {                                                                                                 \
		if (UNLIKELY(!(pointer)))                                                                    \
			return misuse("%s: `%s` is NULL", __func__, #pointer);                               \
	} while (0)

/* The first thing that a call does with the place for its result. */
#define CLEAR_OUT(out)                                                                                       \
	do {                                                                                                 \
		REQUIRE(out);                                                                                \
		*(out) = NULL;                                                                               \
	} while (0)

MUST_CHECK struct wick_error *sized_copy(void *own, size_t own_size, const void *given, const char *type);

/*
 * Declares `own` as this version's form of a struct that starts with its size, which may be NULL, older or
 * newer. `last` is its last field: padding after that would hold an older program's rubbish once a field is
 * added there.
 */
#define TAKE_SIZED(type, last, own, given)                                                                   \
	struct type own;                                                                                     \
	_Static_assert(offsetof(struct type, last) + sizeof(own.last) == sizeof(own), "no padding follows"); \
	TRY(sized_copy(&own, sizeof(own), given, #type))

/* `last` is the highest flag that this version knows. */
MUST_CHECK struct wick_error *flags_check(uint64_t flags, uint64_t last, const char *type);
MUST_CHECK struct wick_error *zstd_level_check(uint64_t level);
/* Copies the name of something to be written, in a form that outlasts a chdir. "-" stays as it is. */
MUST_CHECK struct wick_error *path_keep(struct arena *arena, const char *path, const char **out);
