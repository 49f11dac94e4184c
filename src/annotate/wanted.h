/* The function that a user has named. */
#pragma once

#include "tally/tally.h"

/* Whether the user means this function by `symbol`. That may lack the parameters, and the type returned. */
bool annotation_is_meant(const char *symbol, const char *name);
/* Says that no sampled function is meant, and which may have been. The tally keeps its stacks. */
MUST_CHECK struct wick_error *annotation_blame_symbol(const struct tally *tally, const char *symbol);
