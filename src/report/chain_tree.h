/*
 * The tree that a row's passages make. It is never built whole: a branch is split into its children
 * on request, and those below a threshold are dropped at once.
 */
#pragma once

#include "report/report_rows.h"

/* What remains of one passage. */
struct strand {
	const uint32_t *next; /* a place */
	uint32_t left;
	uint32_t twig;	      /* of that place; 0 if none is left */
	struct weight weight; /* a copy, so that a split reads the strands alone */
};

/* Places that follow one another without a fork, and the strands that run through them. */
struct chain_branch {
	const uint32_t *first;
	uint32_t length;
	struct weight all, own; /* own: of the strands that end here */
	size_t start, count;	/* its strands */
	uint64_t rank;		/* orders branches that weigh the same */
};

struct chain_branches {
	struct chain_branch *items;
	size_t len, cap;
};

/* Zero it and set the first three fields. Running out of memory sticks in `failed`. */
struct chain_tree {
	const struct rows *rows;
	bool by_line, callers_first;
	bool failed;
	struct interner twig_keys;
	VEC(uint32_t) twig_by_place;
	VEC(struct twig) twigs;
	VEC(uint32_t) met; /* the twigs at the fork being split */
	VEC(struct strand) strands, moved;
};

/* Returns the root, which has no places. Branches of the row before are no longer valid. */
struct chain_branch chain_tree_plant(struct chain_tree *tree, const struct row *row);
/* The same beside those that are there, which stay valid. */
struct chain_branch chain_tree_graft(struct chain_tree *tree, const struct passages *passages);
/* Appends the children whose period is at least `least`, the heaviest first. Do it once for a branch. */
void chain_tree_split(struct chain_tree *tree, const struct chain_branch *parent, uint64_t least,
		      struct chain_branches *children);
void chain_tree_release(struct chain_tree *tree);

/* The place `distance` further along a passage; a negative one leads back. */
static inline const uint32_t *chain_tree_step(const struct chain_tree *tree, const uint32_t *place,
					      ptrdiff_t distance)
{
	return tree->callers_first ? place + distance : place - distance;
}

void chain_tree_add_name(const struct chain_tree *tree, uint32_t place, struct text *out);
