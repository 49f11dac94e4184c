/* The tables that all threads of a Firefox profile share: of stacks, frames, functions, files and binaries.
 */
#pragma once

#include "base/file.h"
#include "export/code.h"

/* Rows are counted from 1 here, so that 0 can stand for none. */
struct firefox_frame {
	uint32_t function, symbol, line;
	uint32_t frame, inline_depth; /* the first is the catalog's */
};

struct firefox_function {
	uint32_t name, binary, source;
};

struct firefox_symbol {
	uint32_t name, binary;
	int64_t address;
};

struct firefox_stack {
	uint32_t parent, frame;
};

/* Zero it and set the tally of `routines`, which must be finished. Running out of memory sticks in `failed`.
 */
struct firefox_tables {
	struct routines routines;
	struct interner strings;
	VEC(struct firefox_stack) stacks; /* with a row 0 */
	VEC(struct firefox_frame) frames;
	VEC(struct firefox_function) functions; /* one for each routine */
	VEC(struct firefox_symbol) symbols;
	struct id_list binaries, binary_names, sources; /* of modules, strings and strings */
	struct id_list stack_rows, frame_rows, symbol_rows, binary_rows,
		source_rows;	     /* by what they are made of */
	struct idmap later_children; /* from a parent and a frame */
	bool failed;
};

void firefox_tables_release(struct firefox_tables *tables);
/* The row of one of the tally's stacks. */
uint32_t firefox_tables_stack(struct firefox_tables *tables, uint32_t stack);
/* Adds the profile's members "libs" and "shared". */
void firefox_tables_write(const struct firefox_tables *tables, struct sink *sink);
/* Adds the list that the frames' categories refer to. */
void firefox_add_categories(struct text *out);
/* A frame's address within its binary, or -1. */
int64_t firefox_address(const struct session *session, uint32_t frame);
