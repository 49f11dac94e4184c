/* The source lines in a jitdump. */
#pragma once

#include "base/cursor.h"
#include "binary/v8_positions.h"

enum {
	JITDUMP_MOST_PADDING = 7 /* behind V8's entries */
};

/*
 * Gives a load the lines in a record's body, unless they are of other code or do not add up. `v8` is NULL for
 * another runtime.
 */
void jitdump_add_lines(struct cursor body, struct v8_positions *v8, struct code_load *load,
		       struct code_list *list);
/* Takes a record's body up to the end of its last entry. The size that it claims only limits their number. */
void jitdump_skip_lines(struct cursor *body, uint64_t said_size);
