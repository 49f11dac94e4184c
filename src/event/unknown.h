/* Saying why a name stands for no event, and what may have been meant. */
#pragma once

#include "event/lookup.h"

MUST_CHECK __attribute__((returns_nonnull)) struct wick_error *unknown_explain(struct lookup *lookup,
									       const struct phrase *phrase);
