/* Threads that each empty the rings of a few CPUs, and run on those, so that no ring waits for another. */
#pragma once

#include "kernel/ring_set.h"
#include "record/options.h"

struct readers;

/* Borrows the rings, and the header that ring_drain is to get. Rings that overwrite are left alone. */
MUST_CHECK struct wick_error *readers_start(struct ring_set *rings, enum reading_unit unit,
					    const struct header *header, struct readers **out);
/* Appends what the threads have taken, and what is still in the rings. */
void readers_collect(struct readers *readers, struct text *out);
void readers_free(struct readers *readers);
DEFINE_DROP(readers)
