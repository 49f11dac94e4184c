/* Trees of callers or callees that grow as far as they are looked at. */
#pragma once

#include "report/chain_tree.h"

struct call_node {
	struct chain_branch branch;
	uint32_t first_child, child_count; /* the heaviest first */
	bool is_split;
	uint64_t whole; /* of a root, for its maker to set */
};

/* Zero it and set the chain tree's own fields, where running out of memory sticks. Node 0 is empty. */
struct call_tree {
	struct chain_tree chains;
	VEC(struct call_node) nodes;
	struct chain_branches found;
};

/* Returns a node without places, whose children are the passages' starts. */
uint32_t call_tree_add_root(struct call_tree *tree, const struct passages *passages);
/* Nodes move when another is asked for in this way. */
struct call_node call_tree_split(struct call_tree *tree, uint32_t id);
void call_tree_release(struct call_tree *tree);

static inline const struct chain_branch *call_tree_branch(const struct call_tree *tree, uint32_t node)
{
	static const struct chain_branch nothing;
	return node ? &tree->nodes.items[node].branch : &nothing;
}

static inline uint32_t call_tree_place(const struct call_tree *tree, uint32_t node, uint32_t index)
{
	return *chain_tree_step(&tree->chains, call_tree_branch(tree, node)->first, index);
}

/* Tells the place with that id from its siblings, and stays the same when the tally's ids do not. */
uint64_t call_tree_identity(const struct call_tree *tree, uint32_t id);

static inline uint64_t identity_mix(uint64_t identity, uint64_t word)
{
	return hash_word(hash_word(identity + 1) ^ word);
}
