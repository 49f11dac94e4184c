/* A flame graph of two sides: every box of either, with its weight on each and its change. */
#pragma once

#include "flame/flame_tree.h"

/* In the legend's order. */
enum shade {
	SHADE_GONE,
	SHADE_MUCH_LESS,
	SHADE_LESS,
	SHADE_SLIGHTLY_LESS,
	SHADE_LESS_WITH_THE_REST,
	SHADE_SAME,
	SHADE_MORE_WITH_THE_REST,
	SHADE_SLIGHTLY_MORE,
	SHADE_MORE,
	SHADE_MUCH_MORE,
	SHADE_NEW,
	SHADES,
};

struct box_change {
	float net, spreads[SIDES]; /* as fractions */
	enum shade shade;
};

struct flame_diff {
	uint32_t runs[SIDES];
	bool is_judged;	    /* there are runs enough to tell noise */
	struct text remark; /* a sentence on all the boxes together, or nothing */
	/* These three are in step. */
	struct flame_boxes boxes[SIDES];
	VEC(struct box_change) changes;
	bool has_shade[SHADES];
};

/* Fills in a zeroed diff from a tree that was built for a comparison. */
MUST_CHECK struct wick_error *flame_diff_build(struct flame_diff *diff, const struct flame_tree *tree);
void flame_diff_release(struct flame_diff *diff);

/* 0xRRGGBB: blue for less and orange for more, which colour blindness leaves apart. */
uint32_t shade_colour(enum shade shade);
const char *shade_name(const struct flame_diff *diff, enum shade shade);
/* The mean period of a run. */
double flame_diff_mean(const struct flame_diff *diff, enum side side, size_t box);
/* Adds words such as "2.0 ms before, 2.2 ms after: +10.0%". */
void flame_diff_add_change(const struct flame_diff *diff, const struct event *event, size_t box,
			   struct text *out);
