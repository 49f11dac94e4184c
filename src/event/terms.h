/* The terms that every PMU has, such as period= and name=. */
#pragma once

#include "base/spelling.h"
#include "event/lookup.h"

bool term_is_common(const char *name);
void terms_offer_common(struct speller *speller);

/*
 * The errors of these two point into `sentence`, which holds the term. A weak term came with the PMU's name
 * for an event.
 */
MUST_CHECK struct wick_error *term_read_number(const struct sentence *sentence,
					       const struct event_setting *term, uint64_t maximum,
					       uint64_t *number);
MUST_CHECK struct wick_error *term_apply_common(struct lookup *lookup, const struct sentence *sentence,
						const struct event_setting *term, bool is_weak);

/* Gives the latest draft all the phrase's terms, for an event that has no others. */
MUST_CHECK struct wick_error *terms_apply(struct lookup *lookup, const struct phrase *phrase);
