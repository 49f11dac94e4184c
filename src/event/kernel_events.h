/* Tracepoints, breakpoints, and events that are given as numbers. */
#pragma once

#include "event/lookup.h"

/* These add nothing if the phrase's head is not of their form, or names no tracepoint. */
MUST_CHECK struct wick_error *numeric_events_add(struct lookup *lookup, const struct phrase *phrase);
MUST_CHECK struct wick_error *tracepoints_add(struct lookup *lookup, const struct phrase *phrase);

MUST_CHECK struct wick_error *breakpoint_add(struct lookup *lookup, const struct phrase *phrase);
