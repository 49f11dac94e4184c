/* The functions of a unit, and the calls that were inlined into each. A function is read on first use. */
#pragma once

#include "binary/dwarf_ranges.h"

enum {
	DWARF_MAX_INLINING = 1000 /* calls that lie deeper are left out */
};

/* An inlined call. A function's calls lie in the order of a walk, each before those inside it. */
struct dwarf_scope {
	union {
		uint64_t offset; /* of its entry, until the name is first needed */
		const char *name;
	};
	uint32_t call_file, call_line;
	uint32_t first_range, range_end;
	uint32_t after; /* the index of the first scope that is not inside this one */
	bool has_name;
};

struct dwarf_span {
	uint64_t start, end;
};

struct dwarf_function {
	uint64_t offset;
	uint32_t first_scope, scope_end;
	bool is_read;
};

struct dwarf_scopes {
	struct dwarf_unit *unit; /* borrowed */
	VEC(struct dwarf_function) functions;
	VEC(struct dwarf_scope) scopes;
	VEC(struct dwarf_span) scope_ranges;
	struct dwarf_ranges function_ranges, scratch;
};

/* Where a search for the calls around an address has got to. */
struct dwarf_descent {
	uint64_t address;
	uint32_t next, end;
};

/* `scopes` must be zeroed. */
void dwarf_scopes_read(struct dwarf_scopes *scopes, struct dwarf_unit *unit);
void dwarf_scopes_release(struct dwarf_scopes *scopes);

struct dwarf_descent dwarf_scopes_descend(struct dwarf_scopes *scopes, uint64_t address);
/* The next call inwards, with its name; or NULL. Valid until the next descent. */
const struct dwarf_scope *dwarf_scopes_next(struct dwarf_scopes *scopes, struct dwarf_descent *descent);
