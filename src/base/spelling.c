#include "base/spelling.h"

#include <ctype.h>

#include "base/text.h"

#define MAX_LENGTH (sizeof((struct speller){ 0 }.nearest) - 1)

static bool is_alike(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* How many letters must be added, removed, changed or swapped with their neighbour. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	size_t rows[3][MAX_LENGTH + 1] = { 0 };
	for (size_t i = 0; i <= a_length; i++) {
		size_t *row = rows[i % 3];
		const size_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
		for (size_t j = 0; j <= b_length; j++) {
			if (!i || !j) {
				row[j] = i + j;
				continue;
			}
			row[j] = MIN(above[j], row[j - 1]) + 1;
			row[j] = MIN(row[j], above[j - 1] + !is_alike(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && is_alike(a[i - 1], b[j - 2]) && is_alike(a[i - 2], b[j - 1]))
				row[j] = MIN(row[j], two_above[j - 2] + 1);
		}
	}
	return rows[a_length % 3][b_length];
}

void speller_offer(struct speller *speller, const char *word)
{
	size_t typed = strlen(speller->typed), length = strlen(word);
	size_t limit = *speller->nearest ? speller->distance : MIN((typed + 1) / 3, 4) + 1;
	if (MAX(typed, length) > MAX_LENGTH || MAX(typed, length) - MIN(typed, length) >= limit)
		return;
	size_t distance = edit_distance(speller->typed, typed, word, length);
	if (distance < limit) {
		speller->distance = distance;
		memcpy(speller->nearest, word, length + 1);
	}
}

void speller_insist(struct speller *speller, const char *word)
{
	size_t length = strlen(word);
	if (length <= MAX_LENGTH) {
		speller->distance = 0;
		memcpy(speller->nearest, word, length + 1);
	}
}

void speller_offer_all(struct speller *speller, const struct string_list *words)
{
	vec_each(word, &words->strings)
		speller_offer(speller, *word);
}

struct wick_error *speller_advise(const struct speller *speller, struct wick_error *error, const char *advice)
{
	if (!*speller->nearest && !advice)
		return error;
	const char *message = error_message(error);
	struct wick_error *advised = *speller->nearest
					     ? error_new("%s; did you mean '%s'?", message, speller->nearest)
					     : error_new("%s; %s", message, advice);
	error_free(error);
	return advised;
}
