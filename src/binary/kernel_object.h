/* A kernel module's file, which may be compressed, or be only its debug file. */
#pragma once

#include "binary/locate.h"
#include "binary/symbol_table.h"

/*
 * `path` is as recorded, and `name` that of the module, without brackets. NULL unless one has that build ID.
 */
struct elf_file *kernel_object_locate(const struct binary_search *search, const char *path, const char *name,
				      const struct build_id *id);
/* Adds its functions, by their distance from the start of the module's code. False when memory runs out. */
MUST_CHECK bool kernel_object_add_symbols(struct symbol_table *table, const struct elf_file *file);
