/*
 * An edit renames a function if its name holds its parameters, as in C++, or its path and line, as in node.
 * A name that only the baseline has is taken for the one on the other side that differs only in those.
 */
#pragma once

#include "diff/renames.h"

struct moves {
	struct idmap place_by_name; /* from a name in the baseline to a place on the other side */
};

/* Tells the user if it finds any. Returns false when memory runs out. */
MUST_CHECK bool moves_find(struct moves *moves, const struct rename_search *search);
void moves_release(struct moves *moves);

/* The function whose name stands for that of this place's own on both sides. */
static inline uint32_t moves_function(const struct moves *moves, const struct tally *tally,
				      const struct place *place)
{
	const char *name = moves->place_by_name.count ? place_function(tally, place)->name : NULL;
	uint32_t later = name ? idmap_get(&moves->place_by_name, (uintptr_t)name) : 0;
	return later ? tally_place(tally, later)->function : place->function;
}
