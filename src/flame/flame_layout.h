/* The half of a flame tree that makes boxes of stacks. Only flame_tree.c uses it. */
#pragma once

#include "flame/flame_tree.h"

/* A path, as it is being followed from the root. */
struct flame_strand {
	uint64_t rank; /* of the label that it has come to, in order of name from 1; 0 past its end */
	const uint32_t *places;
	uint32_t places_left, path;
	uint32_t whole_from; /* until only so many places are left, glue is passed over */
	uint32_t leads[2];   /* labels that come before the places, or 0 */
};

struct flame_strands {
	struct flame_strand *items;
	size_t len, cap;
};

/* Fills in the boxes of a tree that has its labels, and uses the strands up. False when memory runs out. */
MUST_CHECK bool flame_lay_out(struct flame_tree *tree, uint32_t root_label, struct flame_strands *strands);
