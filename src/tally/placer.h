/* Turns frames into the places that views show. Each frame is named once. */
#pragma once

#include "session/session.h"

/* A function, a line of one, or an address without a name. */
struct place {
	const char *file, *line; /* NULL unless lines are asked for and known */
	uint64_t offset;	 /* set where it is all that there is to show */
	uint32_t function, module;
};

/* A frame's places, outermost first. */
struct expansion {
	uint32_t first, count; /* among `expanded` */
	uint32_t as_leaf;
};

/* Zero it and set the first five fields. Ids start at 1. */
struct placer {
	struct session *session; /* started */
	bool names, lines;
	bool wants_stand_ins, are_compared; /* see symbolizer_stand_in */

	struct interner places;
	VEC(struct expansion) expansions; /* by frame */
	VEC(uint32_t) expanded;
	struct interner namesakes;
	VEC(uint32_t) place_by_namesake;
};

void placer_release(struct placer *placer);
/* Makes room for the frames below this id, which the next two need. */
MUST_CHECK bool placer_cover(struct placer *placer, uint32_t frame_count);

/* What will be asked about a frame. */
enum placer_question {
	PLACER_LEAF = 1,
	PLACER_EXPANSION = 2,
};

/*
 * Answers the questions, given by frame, ahead of time. That is faster, since it can go in the order of the
 * code, where neighbours share their symbol and their debug information. False when memory runs out.
 */
MUST_CHECK bool placer_prepare(struct placer *placer, const uint8_t *questions, uint32_t frame_count);

uint32_t placer_name_leaf(struct placer *placer, uint32_t frame);
bool placer_name_inlines(struct placer *placer, uint32_t frame);

/* The real function at a frame. 0 when memory runs out. */
static ALWAYS_INLINE uint32_t placer_leaf(struct placer *placer, uint32_t frame)
{
	uint32_t place = placer->expansions.items[frame].as_leaf;
	return LIKELY(place) ? place : placer_name_leaf(placer, frame);
}

/* That, and the functions that were inlined into it. NULL when memory runs out. */
static ALWAYS_INLINE const struct expansion *placer_expand(struct placer *placer, uint32_t frame)
{
	const struct expansion *expansion = &placer->expansions.items[frame];
	return LIKELY(expansion->count) || placer_name_inlines(placer, frame) ? expansion : NULL;
}

static inline const struct place *placer_place(const struct placer *placer, uint32_t id)
{
	return interner_key(&placer->places, id);
}

static inline uint32_t placer_place_count(const struct placer *placer)
{
	return (uint32_t)placer->places.keys.len;
}
