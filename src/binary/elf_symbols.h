/* Fills a symbol table from ELF files. The names point into the files. */
#pragma once

#include "binary/elf_file.h"
#include "binary/symbol_table.h"

/* Adds the file's SHT_SYMTAB or SHT_DYNSYM table, if it has one. False when memory runs out. */
MUST_CHECK bool elf_symbols_add(struct symbol_table *table, const struct elf_file *file,
				uint32_t section_type);
/* The value of a symbol in the file's SHT_SYMTAB, or 0. */
uint64_t elf_symbol_address(const struct elf_file *file, const char *name);
/* Adds the PLT's entries to `stubs`. `functions` is sealed, and names the targets of indirect functions. */
MUST_CHECK bool plt_symbols_add(struct symbol_table *stubs, const struct elf_file *file,
				const struct symbol_table *functions);
