/* V8 compiles a function several times, and marks the name of each copy with its tier. */
#pragma once

#include "base/text.h"

enum v8_tier {
	V8_NO_TIER,	/* the name is not one of those */
	V8_INTERPRETED, /* "JS:~f" */
	V8_BASELINE,	/* "JS:^f" */
	V8_OPTIMISED,	/* "JS:*f", "JS:+f" and, for code that is entered in a loop, "JS:o+f" */
};

enum v8_tier v8_tier_of(const char *name);
/* "JS:f" for any of them. Adds nothing and returns false for another name. */
bool v8_add_name_without_tier(struct text *out, const char *name);
