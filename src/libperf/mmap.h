/* One of an evlist's rings, which callers read in place, a record at a time. */
#pragma once

#include <perf/mmap.h>

#include "kernel/ring.h"

struct perf_mmap {
	struct perf_mmap *next; /* in its set */
	int cpu, thread_index;	/* which events write to it; the second counts only for CPU -1 */
	int fd;			/* that it was mapped from */
	unsigned writers;	/* that are still polled */

	const struct kernel *kernel;
	struct ring ring;
	uint64_t position; /* of the next record */
	/* If it overwrites, the head goes down: where this pass begins and ends, and the last began. */
	uint64_t start, end, last_start;
	uint64_t whole[]; /* for a record that wraps around */
};

/* Returns 0 or a negative errno. The first four fields are left to the caller. */
int mmap_open(const struct kernel *kernel, int fd, size_t size, bool overwrites, struct perf_mmap **out);
void mmap_free(struct perf_mmap *map);
