#include "export/stack_tree.h"

void stack_tree_release(struct stack_tree *tree)
{
	vec_release(&tree->nodes);
	idmap_release(&tree->later_children);
}

uint32_t stack_tree_add(struct stack_tree *tree, uint32_t parent, uint32_t frame)
{
	size_t id = MAX(tree->nodes.len, 1);
	if (UNLIKELY(id == UINT32_MAX || !vec_reserve(&tree->nodes, id + 1)))
		return 0;
	if (parent + 1 < id) {
		const struct stack *next = &tree->nodes.items[parent + 1];
		if (next->parent == parent && next->item == frame)
			return parent + 1;
		uint64_t key = (uint64_t)parent << 32 | frame;
		uint32_t known = idmap_get(&tree->later_children, key);
		if (known || !idmap_put(&tree->later_children, key, (uint32_t)id))
			return known;
	}
	tree->nodes.items[id] = (struct stack){ parent, frame };
	tree->nodes.len = id + 1;
	return (uint32_t)id;
}

uint32_t stack_tree_add_chain(struct stack_tree *tree, struct trail *trail, const struct chain_link *chain,
			      size_t depth)
{
	if (!vec_reserve(trail, depth))
		return 0;
	size_t shared = 0, most = MIN(trail->len, depth);
	while (shared < most && trail->items[shared].frame == chain[depth - 1 - shared].frame)
		shared++;
	uint32_t node = shared ? trail->items[shared - 1].node : 0;
	for (trail->len = shared; trail->len < depth; trail->len++) {
		uint32_t frame = chain[depth - 1 - trail->len].frame;
		if (!(node = stack_tree_add(tree, node, frame)))
			return 0;
		trail->items[trail->len] = (struct trail_step){ frame, node };
	}
	return node;
}
