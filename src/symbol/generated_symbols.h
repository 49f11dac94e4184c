/* The names of code that a process made as it ran. */
#pragma once

#include "symbol/module_symbols.h"

void generated_symbols_load(struct module_symbols *symbols);
void generated_symbols_release(struct module_symbols *symbols);
struct finding generated_symbols_find_name(const struct module_symbols *symbols, const struct frame *frame);
struct source_line generated_symbols_find_line(const struct module_symbols *symbols,
					       const struct frame *frame);
