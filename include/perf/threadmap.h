/*
 * Lists of threads, which count their references. An id means what it does to perf_event_open: 0 is the
 * thread that opens the event, and -1 is whatever runs on a CPU. NULL acts as a list of -1 alone.
 */
#ifndef PERFWICK_PERF_THREADMAP_H
#define PERFWICK_PERF_THREADMAP_H

#include <perf/core.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

struct perf_thread_map;

/* Copies `count` ids, or has that many of -1 if `ids` is NULL. Returns one reference, or NULL. */
LIBPERF_API struct perf_thread_map *perf_thread_map__new_array(int count, pid_t *ids);
/* Holds -1 alone. Returns one reference, or NULL. */
LIBPERF_API struct perf_thread_map *perf_thread_map__new_dummy(void);

/* Takes another reference, and returns the map. */
LIBPERF_API struct perf_thread_map *perf_thread_map__get(struct perf_thread_map *map);
/* Gives up a reference. The last one frees the map. */
LIBPERF_API void perf_thread_map__put(struct perf_thread_map *map);

/* Replaces the id at an index, if there is one. Events that are open already stay where they are. */
LIBPERF_API void perf_thread_map__set_pid(struct perf_thread_map *map, int index, pid_t pid);

/* How many ids it holds. */
LIBPERF_API int perf_thread_map__nr(struct perf_thread_map *map);
/* The id at an index, or -1 if there is none. */
LIBPERF_API pid_t perf_thread_map__pid(struct perf_thread_map *map, int index);
/* The first index that holds the id, or -1. */
LIBPERF_API int perf_thread_map__idx(struct perf_thread_map *map, pid_t pid);
/* The name that was given to a thread. No public call gives one, here or in libperf, so it is NULL. */
LIBPERF_API char *perf_thread_map__comm(struct perf_thread_map *map, int index);

#ifdef __cplusplus
}
#endif

#endif
