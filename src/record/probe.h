/* Finds out whether the kernel itself can take samples as build IDs and offsets. */
#pragma once

#include "kernel/seam.h"

/*
 * Other proposals have claimed the same bits, so that the kernel accepts them proves nothing. This samples
 * the calling thread for a moment, and checks that what comes back is where that thread was.
 */
bool probe_build_id_samples(const struct kernel *kernel);
