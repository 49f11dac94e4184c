#include "fleet/labels.h"

const char *labels_find_key(const struct string_list *labels, const char *label)
{
	vec_each(other, &labels->strings)
		if (!strncmp(*other, label, label_key_size(label)))
			return *other;
	return NULL;
}

static struct wick_error *check(const char *label)
{
	size_t key_size = strcspn(label, "=");
	if (strlen(label) > LONGEST_LABEL)
		return error_new("a label is longer than the limit of %d bytes", LONGEST_LABEL);
	if (!key_size || !label[key_size] || !label[key_size + 1])
		return error_new("'%s' is not KEY=VALUE, such as service=web", label);
	for (const char *letter = label; *letter; letter++)
		if ((unsigned char)*letter < ' ' || *letter == 0x7f)
			return error_new("the label '%s' holds a control character", label);
	return NULL;
}

static int compare_labels(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

struct wick_error *labels_add(struct string_list *labels, const char *label, bool may_repeat_key)
{
	TRY(check(label));
	if (string_list_has(labels, label))
		return NULL;
	const char *rival = may_repeat_key ? NULL : labels_find_key(labels, label);
	if (rival)
		return error_new("%s and %s have the same key", rival, label);
	if (labels->strings.len == MOST_LABELS)
		return error_new("there are more labels than the limit of %d", MOST_LABELS);
	TRY_ALLOC(string_list_split(labels, label, ""));
	vec_sort(&labels->strings, compare_labels);
	return NULL;
}

void labels_add_text(const struct string_list *labels, struct text *out)
{
	vec_each(label, &labels->strings) {
		text_add_repeated(out, ' ', label != labels->strings.items);
		text_add_printable(out, *label);
	}
}
