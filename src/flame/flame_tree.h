/* The boxes of a flame graph: a tally's stacks of one event, merged by name. */
#pragma once

#include "diff/comparison.h"

#define LOCATED_LAMBDA "operator() at " /* starts the name of one that goes by its file and line */

enum label_kind {
	LABEL_USER,
	LABEL_INLINED,
	LABEL_KERNEL,
	LABEL_JIT,
	LABEL_UNNAMED, /* stands for one such function, or else for all such code in one binary */
	LABEL_COMMAND,
	LABEL_CUT,     /* stands for what a stack lacks */
	LABEL_WAITING, /* on top of the stack of a thread that is not running */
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

/* Each box comes before those on top of it, and siblings are in order of name. The first is the root. */
struct flame_boxes {
	struct flame_box *items;
	size_t len, cap;
};

/* Zero it and set the first four fields, which it borrows. */
struct flame_tree {
	const struct tally *tally; /* by command, with names */
	const struct event *event;
	const struct comparison *comparison; /* that the tally belongs to, or NULL */
	bool is_drawn;			     /* so many threads of nearly one name share a box */
	struct interner labels, names;
	VEC(uint32_t) label_by_place;
	struct flame_boxes boxes;
	VEC(bool) is_glue;	   /* by label; empty unless the graph leaves such frames out */
	VEC(uint32_t) box_by_path; /* where each path of the event ends; 0 for any other */
};

/* The first step of the next, for a caller that needs the labels sooner. False when memory runs out. */
MUST_CHECK bool flame_tree_label(struct flame_tree *tree);
MUST_CHECK struct wick_error *flame_tree_build(struct flame_tree *tree);
/*
 * V8 compiles a function in several ways, and marks each in the name. This gives their places one label, and
 * leaves the boxes as they are. False when memory runs out.
 */
MUST_CHECK bool flame_tree_merge_tiers(struct flame_tree *tree);
/* Whether a name starts so, in a binary that has this in its own. */
bool flame_has_label(const struct flame_tree *tree, const char *name, const char *binary);
void flame_tree_release(struct flame_tree *tree);

static inline const struct label *flame_label(const struct flame_tree *tree, uint32_t id)
{
	return interner_key(&tree->labels, id);
}

static inline const struct label *flame_label_at(const struct flame_tree *tree, uint32_t place)
{
	return flame_label(tree, tree->label_by_place.items[place]);
}

/* 0xRRGGBB: the hue tells the kind, and the name picks a shade of it. */
uint32_t label_colour(const struct label *label);
/* Whether it is of a JIT's code, with a name or without. */
bool label_is_generated(const struct label *label);
/* Adds the name, shortened if it is that of a function in user space. */
void label_add_brief_name(const struct label *label, struct text *out);
const char *label_kind_name(enum label_kind kind);
