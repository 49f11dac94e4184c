/* Reads a file whose path comes from a binary, and so may lead to anything; and makes text fit to show. */
#pragma once

#include "base/arena.h"
#include "base/text.h"

struct source_text {
	struct text bytes;
	int64_t modified;    /* seconds since 1970 */
	int code;	     /* an errno, or 0 */
	const char *refusal; /* or a static phrase such as "is not an ordinary file"; or NULL */
};

/* Fills a zeroed one. Returns whether it could. It opens only ordinary files. */
MUST_CHECK bool source_text_read(struct source_text *text, const char *path);
void source_text_release(struct source_text *text);
/* Its lines, as source_file_line gives them. NULL when memory runs out. */
const char *const *source_text_split(struct source_text *text, struct arena *arena, uint32_t *count);

/* Empties `text` into a printable copy of valid UTF-8, with blanks for tabs. NULL when memory runs out. */
const char *keep_presentable(struct arena *arena, struct text *text);
