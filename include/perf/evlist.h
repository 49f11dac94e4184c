/* An evlist owns evsels that are opened on the same CPUs and threads, and the rings that they share. */
#ifndef PERFWICK_PERF_EVLIST_H
#define PERFWICK_PERF_EVLIST_H

#include <perf/core.h>
#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

struct perf_cpu_map;
struct perf_evlist;
struct perf_evsel;
struct perf_mmap;
struct perf_thread_map;

/* An empty list, or NULL if memory runs out. */
LIBPERF_API struct perf_evlist *perf_evlist__new(void);
/* Unmaps, closes and frees the list, which may be NULL, and its evsels. */
LIBPERF_API void perf_evlist__delete(struct perf_evlist *evlist);

/* Puts the evsel last, and takes it over. If the list has maps, the evsel gets them. */
LIBPERF_API void perf_evlist__add(struct perf_evlist *evlist, struct perf_evsel *evsel);
/* Hands the evsel back to the caller as it is, open or not. */
LIBPERF_API void perf_evlist__remove(struct perf_evlist *evlist, struct perf_evsel *evsel);
/* The evsel after this one, or the first for NULL. NULL at the end. */
LIBPERF_API struct perf_evsel *perf_evlist__next(struct perf_evlist *evlist, struct perf_evsel *evsel);

/* Sets `each` to every evsel in turn. The body must not remove it. */
#define perf_evlist__for_each_evsel(evlist, each)                                                            \
	for ((each) = NULL; ((each) = perf_evlist__next((evlist), (each))) != NULL;)

/* Makes one group of the evsels that are in the list now, led by the first. Call it before opening them. */
LIBPERF_API void perf_evlist__set_leader(struct perf_evlist *evlist);
/* How many of its evsels lead a group of two or more. */
LIBPERF_API int perf_evlist__nr_groups(struct perf_evlist *evlist);

/*
 * Says where the events are to be opened. The list takes references of its own. NULL for the CPUs means any
 * CPU. Where that cannot work, for thread -1 or for sampling with `inherit`, opening picks the online CPUs.
 */
LIBPERF_API void perf_evlist__set_maps(struct perf_evlist *evlist, struct perf_cpu_map *cpus,
				       struct perf_thread_map *threads);
/* Opens the evsels in order. Returns 0, or a negative errno and leaves none open. */
LIBPERF_API int perf_evlist__open(struct perf_evlist *evlist);
/* Closes the evsels. The rings stay, and can still be read. */
LIBPERF_API void perf_evlist__close(struct perf_evlist *evlist);
/* Starts every evsel, and all of a group at once. A failure is told to the hook of libperf_init. */
LIBPERF_API void perf_evlist__enable(struct perf_evlist *evlist);
/* Stops every evsel, and all of a group at once. A failure is told to the hook of libperf_init. */
LIBPERF_API void perf_evlist__disable(struct perf_evlist *evlist);

/*
 * Gives the open events rings of `pages` pages, a power of two: one for each CPU, or for each thread where
 * the CPU is -1. Events with write_backward get a second set, in which new records overwrite the oldest.
 * They replace any earlier rings. Returns 0, or -1 and leaves none.
 */
LIBPERF_API int perf_evlist__mmap(struct perf_evlist *evlist, int pages);
/* Frees the rings, with any records in them. */
LIBPERF_API void perf_evlist__munmap(struct perf_evlist *evlist);
/* The ring after this one, or for NULL the first of the set that `overwrite` picks. NULL at the end. */
LIBPERF_API struct perf_mmap *perf_evlist__next_mmap(struct perf_evlist *evlist, struct perf_mmap *map,
						     bool overwrite);

/* Sets `each` to every ring of one set in turn. */
#define perf_evlist__for_each_mmap(evlist, each, overwrite)                                                  \
	for ((each) = NULL; ((each) = perf_evlist__next_mmap((evlist), (each), (overwrite))) != NULL;)

/*
 * Waits until a ring has reached the attr's wakeup mark or a watched thread has ended. The timeout, in
 * milliseconds, and the result are poll's.
 */
LIBPERF_API int perf_evlist__poll(struct perf_evlist *evlist, int timeout);
/*
 * Stops polling the descriptors for which the last poll gave any of these flags, as a rule POLLHUP | POLLERR,
 * and returns how many remain. A ring that has none left is unmapped once its last record is consumed.
 */
LIBPERF_API int perf_evlist__filter_pollfd(struct perf_evlist *evlist, short flags);

#ifdef __cplusplus
}
#endif

#endif
