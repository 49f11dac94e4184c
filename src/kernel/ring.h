/* The buffer that the kernel writes an event's records to. */
#pragma once

#include "kernel/seam.h"

struct stack_tops;

/* A zeroed ring is not mapped. */
struct ring {
	struct perf_event_mmap_page *page;
	const char *data;
	size_t size; /* of the data: a power of two */
	bool overwrites;
	uint64_t copied;	       /* then, where the head was at the latest copy */
	size_t headroom;	       /* if not 0: with less than this free, the ring counts as full */
	const struct stack_tops *tops; /* borrowed; may be NULL */
};

/*
 * The kernel tells of a loss only with the next record that fits, which may never come. So the records of a
 * ring that counts as full are followed by one of this type, which is never stored. It holds CLOCK_MONOTONIC
 * at the moment when there was room again.
 */
enum {
	RECORD_RING_WAS_FULL = 0x7fff0000
};

/* Rings whose samples hold copies of the stack should have the second size. They may lose some below the
 * first. */
#define DECENT_STACK_RING MIB(1)
#define AMPLE_STACK_RING MIB(8)

/* What to ask for in each of so many such rings. */
size_t ring_size_for_stacks(size_t rings);
/* The same, or more where each is expected to get many bytes a second. */
size_t ring_size_for_flow(size_t rings, uint64_t bytes_a_second);

/* Returns 0 or an errno. */
MUST_CHECK int ring_map(struct ring *ring, const struct kernel *kernel, int fd, size_t size);
/* For events that write backward: the newest records replace the oldest. */
MUST_CHECK int ring_map_overwriting(struct ring *ring, const struct kernel *kernel, int fd, size_t size);
void ring_unmap(struct ring *ring, const struct kernel *kernel);

struct header;
struct tsc_scale;

/* False if the times of the records do not follow the time-stamp counter. */
bool ring_read_time_scale(const struct ring *ring, struct tsc_scale *out);

/*
 * Moves every waiting record to `out`, and only copies. Given a header with the events, copies of the stack
 * lose the part that the kernel did not fill, and those that are only to be unwound what lies beyond the
 * thread's top. NULL keeps all records as they are.
 */
void ring_drain(struct ring *ring, const struct header *header, struct text *out);
/* The same for a paused ring that overwrites: what it has got since the last call, oldest first. */
void ring_copy_newest(struct ring *ring, const struct header *header, struct text *out);
