/* Finding the word that a mistyped one was meant to be. */
#pragma once

#include "base/error.h"
#include "base/parse.h"

/* Zero it and set `typed`, then offer it every word that would have been right. */
struct speller {
	const char *typed;
	char nearest[128]; /* empty while nothing is near enough */
	size_t distance;
};

void speller_offer(struct speller *speller, const char *word);
/* For a word that is known to be the one, however it is spelt. */
void speller_insist(struct speller *speller, const char *word);
void speller_offer_all(struct speller *speller, const struct string_list *words);
/* Adds the question whether the nearest word was meant, or else `advice` unless that is NULL. */
MUST_CHECK __attribute__((returns_nonnull)) struct wick_error *
speller_advise(const struct speller *speller, struct wick_error *error, const char *advice);
