/* What the walker's two halves share: walker.c runs blocks, and whereabouts.c keeps time and finds code. */
#pragma once

#include "pt/walker.h"

static ALWAYS_INLINE void walker_add_step(struct walker *walker, struct step step)
{
	struct step_list *out = walker->out;
	out->failed |= !vec_push(&out->steps, step);
}

/* The block at the walker's address as the cache has it, or NULL. */
const struct block *walker_look_up(struct walker *walker);
bool walker_is_filtered_out(const struct walker *walker, uint64_t address);

/*
 * Gives the clock's time to the passage and what follows it. `kinds` are those of its incident. These two
 * return whether the mappings may have changed; the walker's block is then NULL.
 */
bool walker_settle_time(struct walker *walker, const struct passage *passage, unsigned kinds);
bool walker_switch_threads(struct walker *walker);
