/* Times and durations as users type and read them. Moments are seconds since 1970. */
#pragma once

#include "base/error.h"

/* A number and one of s, m, h, d and w. */
MUST_CHECK struct wick_error *duration_parse(uint64_t *seconds, const char *text);
/* "now", or so long before `now`; or a date, perhaps with a time, which is local unless it ends in Z or an
 * offset; or
 * @SECONDS. */
MUST_CHECK struct wick_error *moment_parse(uint32_t *moment, const char *text, uint32_t now);

struct moment_text {
	char text[sizeof("2000-01-01T00:00Z")];
};

/* To the minute, in a form that is parsed back. */
struct moment_text moment_format(uint32_t moment);
