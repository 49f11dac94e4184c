#include "binary/elf_symbols.h"
#include "binary/go_table.h"

bool go_symbols_add(struct symbol_table *symbols, const struct elf_file *file)
{
	struct go_table table;
	go_table_open(&table, file);
	for (uint64_t i = 0; i < table.count; i++) {
		struct go_function function;
		if (!go_table_function(&table, i, &function))
			continue;
		struct symbol symbol = { function.start, function.end, function.name,
					 .merit = SYMBOL_SIZED | SYMBOL_TYPED, .binding = STB_LOCAL };
		if (!vec_push(&symbols->symbols, symbol))
			return false;
	}
	return true;
}
