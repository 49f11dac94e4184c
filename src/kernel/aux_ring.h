/*
 * The buffer that the hardware writes a trace to. It belongs to a ring of records, whose page describes both.
 */
#pragma once

#include "kernel/ring.h"

/* A zeroed one is not mapped. */
struct aux_ring {
	struct perf_event_mmap_page *page;
	const char *data;
	size_t size;	    /* a power of two */
	uint64_t position;  /* how much it had been given when it was last read */
	struct text ending; /* if it overwrites, the last bytes of that */
};

/*
 * `fd` is of a tracing event that writes to `ring`. Unless the buffer overwrites, the kernel disables the
 * event when it is full. Returns 0 or an errno.
 */
MUST_CHECK int aux_ring_map(struct aux_ring *aux, const struct kernel *kernel, int fd,
			    const struct ring *ring, size_t size, bool overwrites);
/* Before the ring of records. */
void aux_ring_unmap(struct aux_ring *aux, const struct kernel *kernel);

/* Both of these append a stretch of the trace, which ends at the new `position`. This one takes all that
 * waits. */
void aux_ring_drain(struct aux_ring *aux, struct text *out);
/*
 * For one that overwrites, and whose events are disabled: what is new, behind `overlap` bytes that the last
 * copy had too, by which a decoder joins the two. Of that, the last `most` bytes.
 */
void aux_ring_copy_newest(struct aux_ring *aux, size_t most, size_t overlap, struct text *out);
