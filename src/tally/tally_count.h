/* What the files of a tally share: counting each sample, naming the stacks, and handing them over. */
#pragma once

#include "tally/tally.h"

/* Where the frames start among a key's words. A struct path has the same layout. */
enum {
	KEY_HEAD = sizeof(struct path) / sizeof(uint32_t)
};

/* Brings `stacks` up to date with the batches that were counted. False when memory runs out. */
MUST_CHECK bool tally_settle(struct tally *tally);
/* Makes the paths of the stacks, and learns the threads' names. These two fail likewise. */
MUST_CHECK bool tally_name(struct tally *tally);
MUST_CHECK bool tally_name_thread(struct tally *tally, int32_t machine_pid, int32_t tid, const char *name);
