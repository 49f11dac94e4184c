/* The letters after an event or a group, as in cycles:up. */
#pragma once

#include "event/lookup.h"

/* Applies the letters, which may be absent, to the drafts from `first` on. */
MUST_CHECK struct wick_error *modifiers_apply(struct lookup *lookup, struct word letters, size_t first,
					      bool are_for_group);
