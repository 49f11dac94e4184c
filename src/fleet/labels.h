/* KEY=VALUE: what a push says of where its samples are from, and what a query picks them by. */
#pragma once

#include "base/parse.h"
#include "base/text.h"

#define HOST_KEY "host="

enum {
	LONGEST_LABEL = 256,
	MOST_LABELS = 64
};

/* Checks the label and adds it, keeping the list sorted. Only a query may give a key several values. */
MUST_CHECK struct wick_error *labels_add(struct string_list *labels, const char *label, bool may_repeat_key);
/* The first with the same key as `label`, or NULL. */
const char *labels_find_key(const struct string_list *labels, const char *label);
/* With blanks between them. */
void labels_add_text(const struct string_list *labels, struct text *out);

/* With its '='. */
static inline size_t label_key_size(const char *label)
{
	return strcspn(label, "=") + 1;
}
