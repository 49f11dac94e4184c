/*
 * Reading one of an evlist's rings:
 *
 *	if (perf_mmap__read_init(map) == 0) {
 *		while ((event = perf_mmap__read_event(map))) {
 *			...
 *			perf_mmap__consume(map);
 *		}
 *		perf_mmap__read_done(map);
 *	}
 *
 * A ring that is overwritten yields its newest record first. Disable its events while reading it.
 */
#ifndef PERFWICK_PERF_MMAP_H
#define PERFWICK_PERF_MMAP_H

#include <perf/core.h>

#ifdef __cplusplus
extern "C" {
#endif

struct perf_mmap;
union perf_event;

/* Begins a pass over what has not been read. Returns 0, or -ENOENT if the ring has ended and is unmapped. */
LIBPERF_API int perf_mmap__read_init(struct perf_mmap *map);
/*
 * The next record, in one piece, or NULL if none waits. It is valid until the next call on this ring, and has
 * only header.size bytes, however large its struct is.
 */
LIBPERF_API union perf_event *perf_mmap__read_event(struct perf_mmap *map);
/* Gives the room of all records read so far back to the kernel. */
LIBPERF_API void perf_mmap__consume(struct perf_mmap *map);
/* Ends the pass. Of a ring that is overwritten, the next pass yields only what is newer than this one. */
LIBPERF_API void perf_mmap__read_done(struct perf_mmap *map);

#ifdef __cplusplus
}
#endif

#endif
