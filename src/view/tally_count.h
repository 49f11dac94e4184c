/* The half of a tally that sees each sample. Only tally.c uses it. */
#pragma once

#include "view/tally.h"

/* Where the frames start among a key's words. A struct path has the same layout. */
enum {
	KEY_HEAD = sizeof(struct path) / sizeof(uint32_t)
};

/* Brings `stacks` up to date with the batches that were counted. False when memory runs out. */
MUST_CHECK bool tally_settle(struct tally *tally);
