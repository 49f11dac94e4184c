/* Events that have a vendor's name. */
#pragma once

#include "event/lookup.h"

/*
 * Adds nothing if libpfm4 does not know the phrase's head. What looked like modifiers may turn out to be part
 * of the name, and is then taken out of the phrase.
 */
MUST_CHECK struct wick_error *vendor_events_add(struct lookup *lookup, struct phrase *phrase);
/* For --pfm-events, where all of the phrase is the library's to read. */
MUST_CHECK struct wick_error *vendor_events_add_verbatim(struct lookup *lookup, const struct phrase *phrase);
