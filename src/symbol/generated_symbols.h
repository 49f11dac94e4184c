/* The names of code that a process made as it ran. */
#pragma once

#include "symbol/module_symbols.h"

void generated_symbols_load(struct module_symbols *symbols);
