/*
 * Sets of CPUs. A map is sorted, never changes, and counts its references. The number -1 stands for "any
 * CPU": an event opened on it follows its thread. NULL is the empty map, and every function takes it.
 *
 * The functions that make a map return one reference, or NULL if they fail.
 */
#ifndef PERFWICK_PERF_CPUMAP_H
#define PERFWICK_PERF_CPUMAP_H

#include <perf/core.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A CPU's number, in a type that cannot be mistaken for its index in a map. */
struct perf_cpu {
	int16_t cpu;
};

/* One of the machine's caches: its level, and which of that level it is. */
struct perf_cache {
	int cache_lvl;
	int cache;
};

struct perf_cpu_map;

/* From a list such as "0-3,8" that names no CPU twice. "" gives any CPU, and NULL those that are online. */
LIBPERF_API struct perf_cpu_map *perf_cpu_map__new(const char *cpu_list);
/* From the next line of the file, which holds such a list. An empty line, or none, gives any CPU. */
LIBPERF_API struct perf_cpu_map *perf_cpu_map__read(FILE *file);
/* Holds -1 alone. */
LIBPERF_API struct perf_cpu_map *perf_cpu_map__new_any_cpu(void);
/* Holds the CPUs that are online now. */
LIBPERF_API struct perf_cpu_map *perf_cpu_map__new_online_cpus(void);
/* Holds one number, from -1 to 32767. */
LIBPERF_API struct perf_cpu_map *perf_cpu_map__new_int(int cpu);

/* Takes another reference, and returns the map. */
LIBPERF_API struct perf_cpu_map *perf_cpu_map__get(struct perf_cpu_map *map);
/* Gives up a reference. The last one frees the map. */
LIBPERF_API void perf_cpu_map__put(struct perf_cpu_map *map);

/* Trades the reference in *map for one to the union of both. Returns 0, or -ENOMEM and changes nothing. */
LIBPERF_API int perf_cpu_map__merge(struct perf_cpu_map **map, struct perf_cpu_map *other);
/* A reference to a map of what both hold. NULL if that is nothing, or if memory runs out. */
LIBPERF_API struct perf_cpu_map *perf_cpu_map__intersect(struct perf_cpu_map *map,
							 struct perf_cpu_map *other);

/* How many numbers it holds, with -1 among them. The empty map gives 1, so loops see it as any CPU. */
LIBPERF_API unsigned int perf_cpu_map__nr(const struct perf_cpu_map *map);
/* The number at an index, or -1 beyond the end. */
LIBPERF_API struct perf_cpu perf_cpu_map__cpu(const struct perf_cpu_map *map, unsigned int index);
/* The lowest real CPU, or -1 if it holds none. */
LIBPERF_API struct perf_cpu perf_cpu_map__min(const struct perf_cpu_map *map);
/* The highest real CPU, or -1 if it holds none. */
LIBPERF_API struct perf_cpu perf_cpu_map__max(const struct perf_cpu_map *map);

/* Whether it holds that very number: -1 does not stand in for others. */
LIBPERF_API bool perf_cpu_map__has(const struct perf_cpu_map *map, struct perf_cpu cpu);
/* Whether both hold the same numbers. */
LIBPERF_API bool perf_cpu_map__equal(const struct perf_cpu_map *map, const struct perf_cpu_map *other);
/* Whether it holds nothing, not even -1. */
LIBPERF_API bool perf_cpu_map__is_empty(const struct perf_cpu_map *map);
/* Whether it holds -1, alone or not. */
LIBPERF_API bool perf_cpu_map__has_any_cpu(const struct perf_cpu_map *map);
/* Whether it holds -1, or nothing. */
LIBPERF_API bool perf_cpu_map__has_any_cpu_or_is_empty(const struct perf_cpu_map *map);
/* Whether it holds no real CPU. */
LIBPERF_API bool perf_cpu_map__is_any_cpu_or_is_empty(const struct perf_cpu_map *map);

/* Loops over the indexes, in an integer variable of the caller's. These loops evaluate `map` often. */
#define perf_cpu_map__for_each_idx(index, map)                                                               \
	for ((index) = 0; (unsigned int)(index) < perf_cpu_map__nr(map); ++(index))

/* Also sets `each`, a struct perf_cpu, to what is at the index. */
#define perf_cpu_map__for_each_cpu(each, index, map)                                                         \
	for ((index) = 0; (each) = perf_cpu_map__cpu((map), (unsigned int)(index)),                          \
	    (unsigned int)(index) < perf_cpu_map__nr(map);                                                   \
	     ++(index))

/* Passes over -1. */
#define perf_cpu_map__for_each_cpu_skip_any(each, index, map)                                                \
	perf_cpu_map__for_each_cpu(each, index, map)                                                         \
		if ((each).cpu >= 0)

#ifdef __cplusplus
}
#endif

#endif
