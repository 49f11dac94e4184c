/* How the library tells its caller about trouble. */
#pragma once

#include <errno.h>
#include <perf/core.h>

#include "base/macros.h"

/* Hands a line, with its newline, to the hook of libperf_init. errno stays as it is. */
PRINTF_LIKE(2, 3) void libperf_tell(enum libperf_print_level level, const char *format, ...);

/* Passes on a result that may be a negative errno, and sets errno if it is. */
static inline int with_errno(int result)
{
	if (result < 0)
		errno = -result;
	return result;
}

/* The same, for the calls that fail with -1 in libperf. */
static inline int as_minus_one(int result)
{
	return with_errno(result) < 0 ? -1 : 0;
}

/* For a function that makes an object. */
static inline void *null_with_errno(int code)
{
	errno = code;
	return NULL;
}
