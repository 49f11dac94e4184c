/* Tells the code that a program's author can mend from what only serves that. */
#pragma once

#include "flame/flame_tree.h"
#include "tally/library_names.h"

/* The kernel, and the shared libraries that are the same in every program. */
bool label_is_the_systems(const struct label *label);
bool label_is_standard(const struct label *label);
/* Such a frame is an unknown function's own, so the next one is only its caller. */
bool label_is_node_s_interpreter(const struct label *label);
/* gcc gives all of them one name, whoever wrote them. */
bool label_is_lambda(const struct label *label);

/* Zero it and set the tree, whose session must have lines. */
struct own_code {
	const struct flame_tree *tree;
	VEC(struct inlining) inlinings; /* by id - 1 */
	struct idmap inlining_ids;	/* by the places of the outer and the inner function */
	struct interner names;
};

/* Finds which inlined functions are from the system's headers. False when memory runs out. */
MUST_CHECK bool own_code_survey(struct own_code *own);
void own_code_release(struct own_code *own);
/*
 * The function at a step of the path, or NULL if it is the system's, standard or from such a header. A lambda
 * that is inlined into a standard library has a label of its own, which says where it is.
 */
const struct label *own_code_at(const struct own_code *own, const struct path *path, uint32_t step);
