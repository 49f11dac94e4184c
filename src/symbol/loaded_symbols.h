/* The names of a module that was loaded into a kernel, by offset. */
#pragma once

#include "symbol/module_symbols.h"

/* They may point into `symbols->kernel`, which has been loaded, or is NULL. */
void loaded_symbols_load(struct module_symbols *symbols);
