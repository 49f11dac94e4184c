#include "model/stack.h"

uint32_t stack_table_add_new(struct stack_table *table, uint32_t parent, uint32_t item)
{
	size_t id = MAX(table->stacks.len, 1);
	if (id > UINT32_MAX || !vec_cover(&table->stacks, id) ||
	    !idmap_put(&table->ids, (uint64_t)parent << 32 | item, (uint32_t)id)) {
		table->failed = true;
		return parent;
	}
	table->stacks.items[id] = (struct stack){ parent, item };
	return (uint32_t)id;
}

void stack_table_release(struct stack_table *table)
{
	vec_release(&table->stacks);
	idmap_release(&table->ids);
}
