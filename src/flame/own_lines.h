/* The line of the program's from which a stack goes into libraries for good. */
#pragma once

#include "flame/flame_tree.h"
#include "flame/page_timeline.h"

struct own_line {
	struct source_line line;
	uint32_t label;	   /* of the function that it is in, which may be inlined; 0 if the frame has none */
	bool is_innermost; /* nothing is inlined there */
};

/* `calls` is room to work in. */
struct own_line own_line_at(const struct flame_tree *tree, uint32_t frame, struct inlined_calls *calls);
/*
 * Gives each stack 1 + the frame that has such a line, unless its samples were taken at that line themselves.
 * The tree must have its labels, and the tally its stacks. Returns false when memory runs out.
 */
MUST_CHECK bool own_lines_mark(const struct flame_tree *tree, struct page_timeline *timeline);
