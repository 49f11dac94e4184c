/* What the stack of a wait tells in Java, node, Python and Go, whose own code lies between the program and
 * the kernel. */
#pragma once

#include "flame/flame_tree.h"

struct runtime_wait {
	const struct label
		*function;	  /* the program's innermost generated one, or NULL if that is not known */
	const struct label *call; /* NULL, or what that called in a library, or Python's global lock */
	bool is_of_java;
	bool is_interpreted; /* by Java, which is why the function is not known */
	bool is_of_helper;   /* a thread that the runtime keeps for itself, and which mostly waits for work */
};

struct runtime_wait runtime_wait_in(const struct flame_tree *tree, const struct path *path);
