/* Between the store and the feature section of a recording. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "embedded/store.h"

/* Appends the section. The store must be that of one recording. */
MUST_CHECK struct wick_error *embedded_encode(const struct embedded *store, struct text *out);

/* Whether a later version wrote the section, in a format that embedded_decode cannot read. */
bool embedded_is_newer(struct cursor section);
/* Unites a section with what the store has. Nothing of a damaged one can be found afterwards. */
MUST_CHECK struct wick_error *embedded_decode(struct embedded *store, struct cursor section,
					      uint32_t recording);
