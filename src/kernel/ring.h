/* The buffer that the kernel writes an event's records to. */
#pragma once

#include "kernel/seam.h"

/* A zeroed ring is not mapped. */
struct ring {
	struct perf_event_mmap_page *page;
	const char *data;
	size_t size; /* of the data: a power of two */
};

/* Returns 0 or an errno. */
MUST_CHECK int ring_map(struct ring *ring, const struct kernel *kernel, int fd, size_t size);
void ring_unmap(struct ring *ring, const struct kernel *kernel);

/*
 * Moves every waiting record to `out`, and only copies. A sample that ends in a copy of the stack of
 * `stack_size` bytes loses the part that the kernel did not fill; 0 keeps all records as they are.
 */
void ring_drain(struct ring *ring, uint32_t stack_size, struct text *out);
