/*
 * The stacks are sorted one depth at a time, and each run of equal labels is a box. That yields the boxes in
 * their final order, and keeps to a few stacks at a time, where a table of all boxes would miss the cache.
 */
#include "flame/flame_layout.h"

enum {
	/* Most of a box's stacks go on alike, so up to this many are sorted faster by insertion. */
	FEW_STRANDS = 256
};

/* A box, and those of its strands that have yet to become boxes on top of it. */
struct level {
	size_t box;
	struct flame_strand *next, *end;
};

struct layout {
	struct flame_tree *tree;
	VEC(uint32_t) label_by_rank, rank_by_label;
	VEC(struct level) levels;
	uint64_t left;
};

static void layout_release(struct layout *layout)
{
	vec_release(&layout->label_by_rank);
	vec_release(&layout->rank_by_label);
	vec_release(&layout->levels);
}

static int compare_labels(const void *left, const void *right, void *tree)
{
	const struct label *a = flame_label(tree, *(const uint32_t *)left),
			   *b = flame_label(tree, *(const uint32_t *)right);
	int order = strcmp(a->name, b->name);
	order = order ? order : strcmp(a->binary, b->binary);
	return order ? order : COMPARE(a->kind, b->kind);
}

static bool rank_labels(struct layout *layout)
{
	size_t count = layout->tree->labels.keys.len;
	if (!vec_cover(&layout->label_by_rank, count) || !vec_cover(&layout->rank_by_label, count))
		return false;
	uint32_t *sorted = layout->label_by_rank.items;
	if (!sorted || !layout->rank_by_label.items)
		return false;
	for (uint32_t id = 1; id <= count; id++)
		sorted[id] = id;
	qsort_r(sorted + 1, count, sizeof(*sorted), compare_labels, layout->tree);
	for (uint32_t rank = 1; rank <= count; rank++)
		layout->rank_by_label.items[sorted[rank]] = rank;
	return true;
}

/* 0 at the strand's end. */
static uint32_t next_label(const struct flame_tree *tree, struct flame_strand *strand, uint32_t below)
{
	uint32_t label = strand->leads[0];
	if (label) {
		strand->leads[0] = strand->leads[1];
		strand->leads[1] = 0;
		return label;
	}
	while (strand->places_left) {
		uint32_t place = *strand->places++;
		strand->places_left--;
		label = tree->label_by_place.items[place];
		if (UNLIKELY(strand->places_left >= strand->whole_from) && tree->is_glue.items[label])
			continue;
		/* A tower of boxes that all say the same thing would tell nothing. */
		if (label != below || tally_place(tree->tally, place)->function)
			return label;
	}
	return 0;
}

static bool sort_strands(struct flame_strand *strands, size_t count)
{
	if (count > FEW_STRANDS)
		return sort_by_key(strands, count, sizeof(*strands));
	for (size_t i = 1; i < count; i++) {
		struct flame_strand moved = strands[i];
		size_t at = i;
		for (; at && strands[at - 1].rank > moved.rank; at--)
			strands[at] = strands[at - 1];
		strands[at] = moved;
	}
	return true;
}

static bool open_box(struct layout *layout, uint32_t label, struct flame_strand *strands, size_t count)
{
	struct flame_tree *tree = layout->tree;
	struct flame_box box = { label, (uint32_t)layout->levels.len, .left = layout->left };
	size_t ended = 0;
	for (size_t i = 0; i < count; i++) {
		strands[i].rank = layout->rank_by_label.items[next_label(tree, &strands[i], label)];
		if (strands[i].rank)
			continue;
		weight_add(&box.own, tally_weight(tree->tally, strands[i].path));
		tree->box_by_path.items[strands[i].path] = (uint32_t)tree->boxes.len;
		ended++;
	}
	struct level level = { tree->boxes.len };
	if (count)
		level = (struct level){ tree->boxes.len, strands + ended, strands + count };
	return sort_strands(strands, count) && vec_push(&tree->boxes, box) &&
	       vec_push(&layout->levels, level);
}

/* A box's own time lies to the right of the boxes on top of it. */
static void close_box(struct layout *layout)
{
	struct flame_box *boxes = layout->tree->boxes.items;
	struct flame_box *box = &boxes[layout->levels.items[--layout->levels.len].box];
	weight_add(&box->all, box->own);
	layout->left += box->own.period;
	if (layout->levels.len)
		weight_add(&boxes[vec_last(&layout->levels)->box].all, box->all);
}

bool flame_lay_out(struct flame_tree *tree, uint32_t root_label, struct flame_strands *strands)
{
	AUTO(layout_release) struct layout layout = { tree };
	if (!rank_labels(&layout) || !open_box(&layout, root_label, strands->items, strands->len))
		return false;
	while (layout.levels.len) {
		struct level *level = vec_last(&layout.levels);
		struct flame_strand *first = level->next;
		if (first == level->end) {
			close_box(&layout);
			continue;
		}
		while (level->next < level->end && level->next->rank == first->rank)
			level->next++;
		if (!open_box(&layout, layout.label_by_rank.items[first->rank], first,
			      (size_t)(level->next - first)))
			return false;
	}
	return true;
}
