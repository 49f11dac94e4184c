/* The streams of a recording, and whose turn it is. Zeroed channels are none. */
#pragma once

#include "pt/sampler.h"

/* A CPU's or thread's stream, and what makes samples of it. */
struct channel {
	struct stream stream;
	struct sampler sampler;
};

struct channels {
	struct idmap by_key;
	VEC(struct channel *) all;
	VEC(struct channel *) due; /* those that have not ended; a heap, with the earliest first */
};

/* That of a CPU, or with -1 for that, of a thread. NULL if there is none. */
struct channel *channels_find(const struct channels *channels, int32_t cpu, int32_t tid);
/* The one that a piece belongs to, which is made if it is new. NULL when memory runs out. */
struct channel *channels_add(struct channels *channels, const struct aux_piece *piece);
/* After the pool that decodes for them has been freed. */
void channels_release(struct channels *channels);

/* Once for each channel that is to be run, when its sampler is ready. */
void channels_schedule(struct channels *channels, struct channel *channel);
/* Makes the samples before a time in ticks, in their order. */
void channels_run_until(struct channels *channels, uint64_t ticks);
