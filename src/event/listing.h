/* What `list` prints. */
#pragma once

#include "base/text.h"
#include "event/known.h"

struct listing_options {
	const struct kernel *kernel;
	struct notifier notifier;
	char *const *wanted; /* kinds such as "hw", and globs; ends with NULL. Without any, everything is
				listed. */
	const char *pmu;     /* a glob, or NULL */
	const char *core;    /* such as "atom", or NULL */
	size_t width;
	bool names_only, as_json;
	bool omits_descriptions, is_verbose, shows_encodings, shows_unsupported;
};

MUST_CHECK struct wick_error *listing_add(const struct listing_options *options, struct text *out);
