/* The keys of a table that act on what a line is about, or on the sums. */
#pragma once

#include "browser/outline.h"

/* `line` is NULL in an empty table. Returns whether the key is one of these. */
bool table_act(struct page *page, const struct outline *outline, const struct line *line, enum key key);
