/* The names of a kernel and of the modules that were loaded into it. */
#pragma once

#include "symbol/module_symbols.h"

void kernel_symbols_load(struct module_symbols *symbols);
/* The symbol at an offset in one of the kernel's modules, or NULL. */
const struct symbol *kernel_symbols_find_loaded(const struct module_symbols *kernel,
						const struct module *module, uint64_t offset);
