/* Saying why a name stands for no event, and what may have been meant. */
#pragma once

#include "event/lookup.h"

/* Takes over libpfm4's error about a name, and adds the caret and the nearest of the library's names. */
MUST_CHECK __attribute__((returns_nonnull)) struct wick_error *
unknown_advise(struct lookup *lookup, struct word name, struct wick_error *error);
MUST_CHECK __attribute__((returns_nonnull)) struct wick_error *unknown_explain(struct lookup *lookup,
									       const struct phrase *phrase);
