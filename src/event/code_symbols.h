/* The symbols of a binary or of the running kernel, as address filters name them. */
#pragma once

#include "binary/elf_symbols.h"
#include "event/syntax.h"

/* Which of the symbols with one name is meant. From 1 up, the one with that rank by address. */
enum {
	RANK_ONLY = -1,
	RANK_GLOBAL = 0,
};

/* Offsets in a binary, and addresses in the kernel. */
struct code_range {
	uint64_t start;
	uint64_t size; /* 0 if that is not known */
};

/* Zero it, and load it once. */
struct code_symbols {
	struct elf_file *binary, *debug; /* the first is NULL for the kernel */
	struct text kallsyms;
	struct symbol_table table; /* by address, but not sealed, which would drop aliases */
};

MUST_CHECK struct wick_error *code_symbols_load_binary(struct code_symbols *symbols,
						       const struct event_scope *scope, const char *path);
MUST_CHECK struct wick_error *code_symbols_load_kernel(struct code_symbols *symbols,
						       const struct kernel *kernel);
void code_symbols_release(struct code_symbols *symbols);

/* The name may be mangled or not. A symbol that has no size reaches to the next. */
MUST_CHECK struct wick_error *code_symbols_find(const struct code_symbols *symbols, const char *name,
						int rank, struct code_range *range);
/* All of the binary's file, or of the code of the kernel and its modules. */
struct code_range code_symbols_whole(const struct code_symbols *symbols);
