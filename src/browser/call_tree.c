#include "browser/call_tree.h"

static uint32_t add_node(struct call_tree *tree, struct chain_branch branch)
{
	if (vec_cover(&tree->nodes, 0) && vec_push(&tree->nodes, (struct call_node){ branch }))
		return (uint32_t)tree->nodes.len - 1;
	tree->chains.failed = true;
	return 0;
}

uint32_t call_tree_add_root(struct call_tree *tree, const struct passages *passages)
{
	return add_node(tree, chain_tree_graft(&tree->chains, passages));
}

struct call_node call_tree_split(struct call_tree *tree, uint32_t id)
{
	if (!id)
		return (struct call_node){ 0 };
	struct call_node node = tree->nodes.items[id];
	if (node.is_split || tree->chains.failed)
		return node;
	tree->found.len = 0;
	chain_tree_split(&tree->chains, &node.branch, 0, &tree->found);
	node.is_split = true;
	node.first_child = (uint32_t)tree->nodes.len;
	vec_each(child, &tree->found)
		node.child_count += !!add_node(tree, *child);
	return tree->nodes.items[id] = node;
}

void call_tree_release(struct call_tree *tree)
{
	chain_tree_release(&tree->chains);
	vec_release(&tree->nodes);
	vec_release(&tree->found);
}

uint64_t call_tree_identity(const struct call_tree *tree, uint32_t id)
{
	const struct place *place = tally_place(tree->chains.rows->tally, id);
	const struct function *function = place_function(tree->chains.rows->tally, place);
	uint64_t code =
		function->host ? (uintptr_t)function->name
			       : identity_mix(place->offset, (uint64_t)place->function << 32 | place->module);
	return identity_mix(code, tree->chains.by_line ? (uintptr_t)place->line : 0);
}
