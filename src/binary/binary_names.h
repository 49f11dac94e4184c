/* The functions of one binary, from the best table that it or its debug file has. */
#pragma once

#include "binary/cfi.h"
#include "binary/symbol_table.h"

/* A zeroed one is empty. */
struct binary_names {
	struct symbol_table functions, stubs;
	struct cfi_table unwind_table; /* delimits the functions that have no names */
	struct elf_file *mini;	       /* MiniDebugInfo, or NULL */
	bool is_stripped;	       /* there is no full symbol table */
	struct text problem;	       /* why a table that is there could not be read, and the remedy */
};

/* The files must outlive the names; `debug_file` may be NULL. False when memory runs out. */
MUST_CHECK bool binary_names_read(struct binary_names *names, const struct elf_file *binary,
				  const struct elf_file *debug_file);
void binary_names_release(struct binary_names *names);

/* These take link-time addresses. */
const struct symbol *binary_names_find(const struct binary_names *names, uint64_t address);
/* Where the function around an address starts, by the unwind table alone. */
MUST_CHECK bool binary_names_delimit(const struct binary_names *names, uint64_t address, uint64_t *start);
