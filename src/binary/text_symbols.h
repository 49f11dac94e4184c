/* Symbol lists in text form. The parsers cut up the text, and the names point into it. */
#pragma once

#include "binary/symbol_table.h"

/*
 * Lines of "ADDRESS TYPE NAME [MODULE]". The name of a module's symbol is followed, after its NUL, by
 * "[MODULE]"; see kallsyms_module. These return false when memory runs out.
 */
MUST_CHECK bool kallsyms_parse(char *text, struct symbol_table *kernel, struct symbol_table *modules);
/* Lines of "START SIZE NAME", which JIT compilers write to /tmp/perf-PID.map. */
MUST_CHECK bool perf_map_parse(char *text, struct symbol_table *table);

/* The address of a symbol in the `size` bytes that kallsyms_parse has cut up, or 0. */
uint64_t kallsyms_address_of(char *text, size_t size, const char *name);

/* The same in a fresh string, which is spoilt, for a symbol of the kernel itself. */
uint64_t kallsyms_search(char *text, const char *name);

static inline const char *kallsyms_module(const struct symbol *symbol)
{
	return symbol->name + strlen(symbol->name) + 1;
}
