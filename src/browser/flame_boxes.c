#include "browser/flame_boxes.h"

static uint64_t identity_of(const struct flame_boxes *flame, const struct flame_box *box)
{
	return call_tree_identity(&flame->tree, flame_box_place(flame, box));
}

/* A box on the trail is kept however narrow it is, so the cursor outlasts a smaller window. */
static void add_box(struct flame_boxes *flame, struct flame_box box)
{
	bool is_on_trail = box.parent == flame->selected && box.depth <= flame->trail.len &&
			   flame->trail.items[box.depth - 1] == identity_of(flame, &box);
	if (box.depth <= flame->zoom) {
		box.left = flame->boxes.items->left;
		box.right = flame->boxes.items->right;
	}
	if (!is_on_trail && (box.depth <= flame->zoom || box.right - box.left < 1))
		return;
	if (!vec_push(&flame->boxes, box))
		flame->tree.chains.failed = true;
	else if (is_on_trail)
		flame->selected = flame->boxes.len - 1;
}

static void add_children(struct flame_boxes *flame, size_t parent)
{
	struct flame_box box = flame->boxes.items[parent];
	box.depth++;
	box.parent = (uint32_t)parent;
	if (++box.spot.index < call_tree_branch(&flame->tree, box.spot.node)->length) {
		add_box(flame, box);
		return;
	}
	struct call_node node = call_tree_split(&flame->tree, box.spot.node);
	double scale = (box.right - box.left) / (double)MAX(node.branch.all.period, 1);
	box.right = box.left;
	for (uint32_t i = 0; i < node.child_count; i++) {
		box.spot = (struct flame_spot){ node.first_child + i };
		box.left = box.right;
		box.right += scale * (double)flame_box_weight(flame, &box).period;
		add_box(flame, box);
	}
}

static void lay_out(struct flame_boxes *flame, int width)
{
	flame->boxes.len = flame->selected = 0;
	flame->tree.chains.failed |=
		!vec_push(&flame->boxes, (struct flame_box){ { flame->root }, .right = width });
	for (size_t i = 0; i < flame->boxes.len; i++)
		add_children(flame, i);
	flame->trail.len = flame->boxes.len ? flame->boxes.items[flame->selected].depth : 0;
}

void flame_boxes_lay_out(struct flame_boxes *flame, int width)
{
	lay_out(flame, width);
	if (flame->zoom > flame->trail.len) {
		flame->zoom = flame->trail.len;
		lay_out(flame, width);
	}
}

void flame_boxes_select(struct flame_boxes *flame, size_t index)
{
	const struct flame_box *box = &flame->boxes.items[index];
	if (!vec_reserve(&flame->trail, box->depth)) {
		flame->tree.chains.failed = true;
		return;
	}
	flame->selected = index;
	flame->trail.len = box->depth;
	flame->zoom = MIN(flame->zoom, box->depth);
	for (; box->depth; box = &flame->boxes.items[box->parent])
		flame->trail.items[box->depth - 1] = identity_of(flame, box);
}

void flame_boxes_release(struct flame_boxes *flame)
{
	call_tree_release(&flame->tree);
	vec_release(&flame->trail);
	vec_release(&flame->boxes);
}
