/* The boxes of a flame graph: a tally's stacks of one event, merged by name. */
#pragma once

#include "view/tally.h"

enum label_kind {
	LABEL_USER,
	LABEL_INLINED,
	LABEL_KERNEL,
	LABEL_JIT,
	LABEL_UNNAMED, /* stands for all such code in one binary */
	LABEL_COMMAND,
	LABEL_KINDS,
};

/* What a box says. */
struct label {
	const char *name, *binary; /* the binary may be "" */
	uint64_t kind;		   /* an enum label_kind */
};

struct flame_box {
	uint32_t label, depth;
	struct weight all, own;
	uint64_t left; /* the period that lies to the left of it */
};

/* A zeroed tree is empty. It borrows the tally. */
struct flame_tree {
	const struct tally *tally;
	const struct event *event;
	struct interner labels, names;
	VEC(uint32_t) label_by_place;
	/* Each box comes before those on top of it, and siblings are in order of name. The first is the root.
	 */
	VEC(struct flame_box) boxes;
};

/* The tally must be by command, with names. */
MUST_CHECK struct wick_error *flame_tree_build(struct flame_tree *tree, const struct tally *tally,
					       const struct event *event);
void flame_tree_release(struct flame_tree *tree);

static inline const struct label *flame_label(const struct flame_tree *tree, uint32_t id)
{
	return interner_key(&tree->labels, id);
}

/* 0xRRGGBB: the hue tells the kind, and the name picks a shade of it. */
uint32_t label_colour(const struct label *label);
/* Adds the name, shortened if it is that of a compiled function. */
void label_add_brief_name(const struct label *label, struct text *out);
const char *label_kind_name(enum label_kind kind);
