/* Call stacks: spelled out as a chain for one sample, or interned for adding up. */
#pragma once

#include "base/idmap.h"
#include "base/vec.h"

struct chain_link {
	uint64_t address;
	uint32_t frame;
	/* The unwinder found a return address, and both fields above are for the byte before it. */
	bool is_inside_call;
	bool is_cookie; /* the address stands for a deferred chain that is shown apart */
};

/* Innermost first. */
struct chain {
	struct chain_link *items;
	size_t len, cap;
};

/* A stack is its parent and one more item: a frame, or whatever else the table's owner stacks up. */
struct stack {
	uint32_t parent, item;
};

/* Id 0 is the empty stack, and a parent's id is below its children's. A zeroed table is empty. */
struct stack_table {
	VEC(struct stack) stacks;
	struct idmap ids;
	bool failed; /* memory ran out, and some stack was taken for its parent */
};

uint32_t stack_table_add_new(struct stack_table *table, uint32_t parent, uint32_t item);
void stack_table_release(struct stack_table *table);

static ALWAYS_INLINE uint32_t stack_table_add(struct stack_table *table, uint32_t parent, uint32_t item)
{
	uint32_t id = idmap_get(&table->ids, (uint64_t)parent << 32 | item);
	return LIKELY(id) ? id : stack_table_add_new(table, parent, item);
}
