/* Events for the calls of a user function, or for its returns. */
#pragma once

#include "event/lookup.h"

/* Adds an event for each function that the phrase matches, in the first file that has any. */
MUST_CHECK struct wick_error *probes_add(struct lookup *lookup, const struct phrase *phrase);
