/*
 * The tables that all threads of a Firefox profile share: of stacks, frames, functions, files and binaries.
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
	uint64_t address;
};

/* Zero it and start `routines`. Running out of memory sticks in `failed`. */
struct firefox_tables {
	struct routines routines;
	struct interner strings;
	VEC(struct stack) stacks;
	VEC(struct firefox_frame) frames;
	VEC(struct firefox_function) functions; /* one for each routine */
	VEC(struct firefox_symbol) symbols;
	struct id_list binaries, binary_names, sources; /* of modules, strings and strings */
	/* By node, frame, function, module and string. */
	struct id_list stack_rows, frame_rows, symbol_rows, binary_rows, source_rows;
	struct id_list pending;
	bool failed;
};

void firefox_tables_release(struct firefox_tables *tables);
/* The row of a node of the tree. */
uint32_t firefox_tables_stack(struct firefox_tables *tables, uint32_t node);
/* Adds the profile's members "libs" and "shared". */
void firefox_tables_write(const struct firefox_tables *tables, struct sink *sink);
/* Adds the list that the frames' categories refer to. */
void firefox_add_categories(struct text *out);
/* The address of the frame with this id within its binary, or -1. */
int64_t firefox_address(const struct session *session, uint32_t id);
