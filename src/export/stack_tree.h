/*
 * The stacks of a stream of samples, as a tree of frames. It seldom needs to hash: most of a stack is that of
 * its thread's previous sample, and most nodes have one child, which is the next node.
 */
#pragma once

#include "session/sample.h"

/* Node 0 is the empty stack. A zeroed tree is empty. */
struct stack_tree {
	VEC(struct stack) nodes;
	struct idmap later_children; /* from a parent and a frame */
};

struct trail_step {
	uint32_t frame, node;
};

/* A thread's previous stack, outermost first. A zeroed trail is empty. */
struct trail {
	struct trail_step *items;
	size_t len, cap;
};

void stack_tree_release(struct stack_tree *tree);
/* These return 0 when memory runs out. */
uint32_t stack_tree_add(struct stack_tree *tree, uint32_t parent, uint32_t frame);
uint32_t stack_tree_add_chain(struct stack_tree *tree, struct trail *trail, const struct chain_link *chain,
			      size_t depth);
