/* Finding where a binary's functions start, by the names that users know them by. */
#pragma once

#include "base/spelling.h"
#include "binary/locate.h"

struct function {
	uint64_t offset;  /* in the file */
	const char *name; /* demangled */
	bool is_indirect; /* the code there only chooses the real function, when the program is loaded */
	bool never_returns_safely;
};

/* Zero it and set the speller's `typed`, which is a name or a glob. */
struct function_search {
	struct speller speller;
	VEC(struct function) found; /* by offset, without repeats */
	bool saw_symbols;	    /* some file had more than its dynamic ones */
	bool has_exceptions;	    /* the last file has code that throws or catches them */
	struct arena names;
};

/* Adds the matches in one binary, whose symbols may be in a separate debug file. */
MUST_CHECK struct wick_error *function_search_in(struct function_search *search,
						 const struct binary_search *places, const char *path);
void function_search_release(struct function_search *search);
bool function_search_is_glob(const struct function_search *search);

/* Makes "ns::f<int>" of "void ns::f<int>(int) const". */
void function_name_cut_bare(struct text *name);
