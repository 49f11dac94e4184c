/* Counts the samples that have generated code without a name among their callers. */
#pragma once

#include "session/health.h"
#include "session/sample.h"

/* For the thread that adds to the catalog. Running out of memory sticks there. */
void nameless_callers_count(struct frame_counts *counts, struct catalog *catalog, const struct batch *batch);
/* Likewise for so many samples of one stack. Returns false when memory runs out. */
MUST_CHECK bool nameless_callers_count_stack(struct frame_counts *counts, const struct catalog *catalog,
					     uint32_t leaf, const uint32_t *frames, size_t depth,
					     uint64_t samples);
