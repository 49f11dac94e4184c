/* Where the boxes of a flame graph are, and which one the user is at. The root is at the top. */
#pragma once

#include "browser/call_tree.h"

/* One place of a branch. The root has depth 0 and no place. */
struct flame_spot {
	uint32_t node, index;
};

struct flame_box {
	struct flame_spot spot;
	uint32_t depth, parent;
	double left, right; /* in columns */
};

/* Zero it and start the tree. Running out of memory sticks there. */
struct flame_boxes {
	struct call_tree tree;
	uint32_t root;
	VEC(uint64_t) trail; /* identities from below the root to the selected box; they outlast the tree */
	size_t zoom;	     /* the depth of the box on the trail that has the whole width */
	VEC(struct flame_box) boxes; /* by depth, and from left to right */
	size_t selected;
};

/* Cuts the trail where it leaves the tree, and lays out all that is at least a column wide. */
void flame_boxes_lay_out(struct flame_boxes *flame, int width);
void flame_boxes_select(struct flame_boxes *flame, size_t index);
void flame_boxes_release(struct flame_boxes *flame);

static inline uint32_t flame_box_place(const struct flame_boxes *flame, const struct flame_box *box)
{
	return box->depth ? call_tree_place(&flame->tree, box->spot.node, box->spot.index) : 0;
}

static inline struct weight flame_box_weight(const struct flame_boxes *flame, const struct flame_box *box)
{
	return call_tree_branch(&flame->tree, box->spot.node)->all;
}
