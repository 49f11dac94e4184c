#include "binary/symbol_table.h"

#include "binary/demangle.h"

static void extend_unsized(struct symbol_table *table)
{
	struct symbol *symbols = table->symbols.items;
	for (size_t i = 0; i + 1 < table->symbols.len; i++)
		if (!(symbols[i].merit & SYMBOL_SIZED))
			symbols[i].end = MIN(symbols[i].end, symbols[i + 1].start);
}

bool symbol_table_seal(struct symbol_table *table)
{
	if (!vec_sort_by_key(&table->symbols))
		return false;
	extend_unsized(table);
	struct symbol *symbols = table->symbols.items;
	uint32_t kept = 0;
	vec_each(symbol, &table->symbols) {
		if (symbol->end <= symbol->start)
			continue;
		uint32_t outer = kept;
		while (outer && symbols[outer - 1].end <= symbol->start)
			outer = symbols[outer - 1].outer;
		symbol->outer = outer;
		symbols[kept++] = *symbol;
	}
	table->symbols.len = kept;
	return true;
}

/* The public name of a function usually has the fewest leading underscores. */
static bool is_better(const struct symbol *a, const struct symbol *b)
{
	if (a->merit != b->merit)
		return a->merit > b->merit;
	AUTO(text_release) struct text first = { 0 }, second = { 0 };
	demangle(a->name, &first);
	demangle(b->name, &second);
	size_t a_underscores = strspn(text_string(&first), "_"),
	       b_underscores = strspn(text_string(&second), "_");
	return a_underscores != b_underscores ? a_underscores < b_underscores : first.len >= second.len;
}

const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address)
{
	const struct symbol *symbols = table->symbols.items, *best = NULL;
	for (size_t at = vec_count_up_to(&table->symbols, address); at; at = symbols[at - 1].outer) {
		const struct symbol *symbol = &symbols[at - 1];
		if (best && symbol->start != best->start)
			break;
		if (address < symbol->end && (!best || is_better(symbol, best)))
			best = symbol;
	}
	return best;
}

void symbol_table_release(struct symbol_table *table)
{
	vec_release(&table->symbols);
}
