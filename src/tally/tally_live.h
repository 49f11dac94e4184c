/*
 * Tallies of a session that goes on. One counts, and is emptied now and then into another, which is shown and
 * in which the past fades. Nothing may be counting or scanning during these calls.
 */
#pragma once

#include "tally/tally.h"

struct tally_handover {
	bool keeps_past; /* at 7/8 of its weight; else it is dropped */
	const struct frame
		*frames; /* NULL, or by id: those of both tallies, which the catalog has forgotten */
};

/* Makes a zeroed tally the empty companion of one that has been started with `keeps_stacks`. */
void tally_accompany(struct tally *shown, const struct tally *counting);
/* Afterwards the shown one is as if finished, with new ids for everything. False when memory runs out. */
MUST_CHECK bool tally_hand_over(struct tally *shown, struct tally *counting, struct tally_handover handover);
