/* What a language's runtime keeps out of the stacks of a profile, where nothing else would show that. */
#pragma once

#include "flame/flame_tree.h"

/* Each completes "not shown:". */
void runtime_gaps_find(const struct flame_tree *tree, struct diagnosis *spots);
