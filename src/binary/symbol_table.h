/* Named address ranges from any source. Add them all, seal the table, then look addresses up. */
#pragma once

#include "base/text.h"
#include "base/vec.h"

/* What makes one of several names for an address the better one, most telling first. */
enum symbol_merit {
	SYMBOL_SIZED = 8,
	SYMBOL_TYPED = 4,
	SYMBOL_STRONG = 2,
	SYMBOL_GLOBAL = 1,
};

struct symbol {
	uint64_t start;
	uint64_t end;	  /* for one without SYMBOL_SIZED, the furthest it may reach */
	const char *name; /* mangled; lives as long as the file or text it came from */
	uint32_t outer;	  /* 1 + the index of the nearest earlier symbol that spans this one's start */
	uint8_t merit;
	uint8_t binding; /* an STB_ value */
	bool is_stub;	 /* a PLT entry for `name` */
};

/* A zeroed table is empty. */
struct symbol_table {
	VEC(struct symbol) symbols;
};

/*
 * Sorts the symbols and makes those without a size reach to the next. Of several such at one address
 * the last added is kept, as in perf. Returns false when memory runs out.
 */
MUST_CHECK bool symbol_table_seal(struct symbol_table *table);
/* The best name for the innermost range around `address`, or NULL. */
const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address);
void symbol_table_release(struct symbol_table *table);
