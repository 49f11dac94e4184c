/* Pieces of JSON that are added without printf. */
#pragma once

#include "base/escape.h"
#include "base/file.h"
#include "base/vec.h"

/* Adds value / 10^decimals, exactly and without zeros at its end. */
void json_add_fixed(struct text *out, uint64_t value, unsigned decimals);

static ALWAYS_INLINE void json_add_separator(struct text *out, size_t index)
{
	if (index)
		text_add_char(out, ',');
}

/* The key comes with its punctuation, as in `,"name":`. */
static ALWAYS_INLINE void json_add_number(struct text *out, const char *key, uint64_t value)
{
	text_add_string(out, key);
	text_add_decimal(out, value, 0);
}

/* The same, with null for what is negative or NULL. */
void json_add_optional(struct text *out, const char *key, int64_t value);
void json_add_string(struct text *out, const char *key, const char *value);

/* Adds `,"name":[...]` to a sink. The last argument adds the element at `index`. */
#define JSON_COLUMN(sink, name, index, count, ...)                                                           \
	do {                                                                                                 \
		json_open_column(&(sink)->text, name);                                                       \
		for (size_t index = 0; (index) < (count) && sink_relieve(sink); (index)++) {                 \
			json_add_separator(&(sink)->text, index);                                            \
			__VA_ARGS__;                                                                         \
		}                                                                                            \
		text_add_char(&(sink)->text, ']');                                                           \
	} while (0)
void json_open_column(struct text *out, const char *name);

struct snippet {
	size_t start, size;
};

/* Text that is made once for each id, and then copied. A zeroed store is empty. */
struct snippets {
	struct text text; /* its `failed` stands for the whole store */
	VEC(struct snippet) by_id;
	size_t kept;
};

void snippets_release(struct snippets *snippets);
/* Gives an id what has been added to `text` since the last call. */
void snippets_keep(struct snippets *snippets, uint32_t id);

static ALWAYS_INLINE bool snippets_have(const struct snippets *snippets, uint32_t id)
{
	return id < snippets->by_id.len && snippets->by_id.items[id].size;
}

static ALWAYS_INLINE void snippets_copy(const struct snippets *snippets, uint32_t id, struct text *out)
{
	if (LIKELY(snippets_have(snippets, id)))
		text_add(out, snippets->text.data + snippets->by_id.items[id].start,
			 snippets->by_id.items[id].size);
	out->failed |= snippets->text.failed;
}
