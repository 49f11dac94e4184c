/* Finds out by trial what the kernel can do. */
#pragma once

#include "kernel/seam.h"

/*
 * Whether it can take samples as build IDs and offsets. Other proposals have claimed the same bits, so that
 * the kernel accepts them proves nothing. This samples the calling thread for a moment, and checks that what
 * comes back is where that thread was.
 */
bool probe_build_id_samples(const struct kernel *kernel);
/* Whether this user can be told of changes to the kernel's code on a whole CPU. Linux 5.9 has that. */
bool probe_kernel_changes(const struct kernel *kernel, int32_t cpu);
