/*
 * Inlined calls and source lines from DWARF. Each unit and each function is read on first use. Damaged
 * DWARF and lack of memory only make answers shorter. Use it from one thread at a time.
 */
#pragma once

#include "binary/debug_search.h"

struct debug_info;

struct source_line {
	const char *file; /* NULL when unknown; lives as long as the debug_info */
	uint32_t number;
	const uint8_t *checksum; /* the file's MD5 when it was compiled, or NULL; lives as long as `file` */
};

struct inlined_call {
	const char *name; /* mangled where the compiler says how; the same pointer for the same function */
	struct source_line caller;
};

struct inlined_calls {
	struct inlined_call *items;
	size_t len, cap;
};

/* Borrows what the origin does. NULL if its file has no DWARF. `want_lines` only has some work done early. */
struct debug_info *debug_info_open(const struct debug_origin *origin, bool want_lines);
void debug_info_free(struct debug_info *info);

/* Sets `calls` to those around the address, outermost first. Their callers' lines are optional work. */
void debug_info_inlines(struct debug_info *info, uint64_t address, bool want_lines,
			struct inlined_calls *calls);
struct source_line debug_info_line(struct debug_info *info, uint64_t address);
/* Why answers so far may have been short, and the remedy; or NULL, as for a NULL `info`. Lives as long as
 * that. */
const char *debug_info_problem(struct debug_info *info);
