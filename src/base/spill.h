/*
 * Keeps bytes that may be too many for memory: in a file without a name, which is mapped. Where there is no
 * such file, or no more room in it, they stay in memory after all. Zero it, and set the folder if there is
 * one.
 */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

struct spill_window {
	uint8_t *bytes;
	size_t size, used;
	off_t offset; /* in the file */
};

struct spill {
	const char *folder; /* borrowed */
	int fd;		    /* once there is a window */
	VEC(struct spill_window) windows;
	struct arena memory;
	bool uses_memory; /* until then, the pages of any copy can be dropped and will be read again */
};

/* A copy that lives as long as the spill. NULL when memory runs out. */
const void *spill_keep(struct spill *spill, const void *bytes, size_t size);
void spill_release(struct spill *spill);
