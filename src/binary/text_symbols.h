/* Symbol lists in text form. Line ends, blanks, a byte order mark and the spelling of numbers make no
 * difference. */
#pragma once

#include "base/cursor.h"
#include "binary/code_list.h"
#include "binary/symbol_table.h"

/*
 * Lines of "ADDRESS TYPE NAME [MODULE]". The name of a module's symbol is followed, after its NUL, by
 * "[MODULE]"; see kallsyms_module. The text is cut up, and the names point into it. A last line without an
 * end may be cut short, and only ends the symbol before it. Only code is SYMBOL_TYPED. Returns false when
 * memory runs out.
 */
MUST_CHECK bool kallsyms_parse(char *text, struct symbol_table *kernel, struct symbol_table *modules);

/* Takes whole lines of "START SIZE NAME", which runtimes write to /tmp/perf-PID.map, and skips others. */
void perf_map_take(struct cursor *text, uint64_t time, struct code_list *list);
/* Takes a last line that has no end, unless it contradicts the others. Returns whether it did. */
bool perf_map_take_last(struct cursor line, uint64_t time, struct code_list *list);

/* The address of a symbol in the `size` bytes that kallsyms_parse has cut up, or 0. */
uint64_t kallsyms_address_of(char *text, size_t size, const char *name);

/* The same in a fresh string, which is spoilt, for a symbol of the kernel itself. */
uint64_t kallsyms_search(char *text, const char *name);

static inline const char *kallsyms_module(const struct symbol *symbol)
{
	return symbol->name + strlen(symbol->name) + 1;
}
