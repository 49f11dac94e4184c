/*
 * Which file a line in V8's jitdump belongs to. Where code of another file is inlined, node 20 writes the
 * caller's file, and node 26 that of a neighbouring entry. Lines and columns are right, though, and each
 * function's unoptimised code has all of its own. So a function is recognised by those.
 */
#pragma once

#include "binary/code_list.h"

struct v8_position {
	uint32_t line, column;
};

/* Zero it. */
struct v8_positions {
	struct interner function_ids;
	VEC(struct v8_function) functions; /* by id - 1 */
	VEC(struct v8_claim) claims;	   /* likewise */
	struct idmap newest_claim;	   /* by position */
	struct idmap claimed;		   /* by function and position */
	uint32_t load_count;
};

/*
 * Mends the files of a load's lines, whose positions are given beside them, and sets the number to 0 where
 * that cannot be done. Returns false when memory runs out.
 */
bool v8_positions_mend(struct v8_positions *known, const char *name, const struct v8_position *positions,
		       struct code_line *lines, uint32_t *count);
void v8_positions_release(struct v8_positions *known);
