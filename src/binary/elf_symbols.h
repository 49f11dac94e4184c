/* Fills a symbol table from ELF files. The names point into the files. */
#pragma once

#include "binary/elf_file.h"
#include "binary/symbol_table.h"

/* A file's SHT_SYMTAB or SHT_DYNSYM table; empty if it has none. */
struct elf_symbol_list {
	struct cursor entries, names;
	size_t width, count;
};

struct elf_symbol_list elf_symbol_list(const struct elf_file *file, uint32_t section_type);
/* Returns its name, or NULL. */
const char *elf_symbol_at(const struct elf_symbol_list *list, uint64_t index, GElf_Sym *symbol);

/* Adds the file's SHT_SYMTAB or SHT_DYNSYM table, if it has one. False when memory runs out. */
MUST_CHECK bool elf_symbols_add(struct symbol_table *table, const struct elf_file *file,
				uint32_t section_type);
/* The same for the table that Go's runtime keeps. */
MUST_CHECK bool go_symbols_add(struct symbol_table *symbols, const struct elf_file *file);
/* The value of a symbol in the file's SHT_SYMTAB, or 0. */
uint64_t elf_symbol_address(const struct elf_file *file, const char *name);
/* Adds the PLT's entries to `stubs`. `functions` is sealed, and names the targets of indirect functions. */
MUST_CHECK bool plt_symbols_add(struct symbol_table *stubs, const struct elf_file *file,
				const struct symbol_table *functions);
