/* The names of a kernel, and what its list says of its modules. */
#pragma once

#include "symbol/module_symbols.h"

void kernel_symbols_load(struct module_symbols *symbols);
