/*
 * node and Python put a function's path in its name, and node its line too. So an edit or another checkout
 * renames it. A name that only the baseline has is taken for the one that differs only in that.
 */
#pragma once

#include "diff/renames.h"

struct moves {
	struct idmap place_by_name; /* from a name in the baseline to a place on the other side */
};

/* Tells the user if it finds any. Returns false when memory runs out. */
MUST_CHECK bool moves_find(struct moves *moves, const struct rename_search *search);
void moves_release(struct moves *moves);

/* The function that stands for this place's own on both sides. */
static inline uint32_t moves_function(const struct moves *moves, const struct tally *tally,
				      const struct place *place)
{
	uint32_t later =
		moves->place_by_name.count && place->function &&
				place_module(tally, place)->key.kind == MODULE_JIT
			? idmap_get(&moves->place_by_name, (uintptr_t)place_function(tally, place)->name)
			: 0;
	return later ? tally_place(tally, later)->function : place->function;
}
