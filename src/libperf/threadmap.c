#include <perf/threadmap.h>

#include "libperf/report.h"

struct perf_thread_map {
	_Atomic unsigned references;
	int count;
	pid_t ids[];
};

/* NOLINTNEXTLINE(readability-non-const-parameter): the prototype is libperf's */
struct perf_thread_map *perf_thread_map__new_array(int count, pid_t *ids)
{
	struct perf_thread_map *map;
	if (count < 0 || (size_t)count > SIZE_MAX / 2 / sizeof(*ids))
		return null_with_errno(EINVAL);
	map = malloc(sizeof(*map) + (size_t)count * sizeof(*ids));
	if (!map)
		return NULL;
	map->references = 1;
	map->count = count;
	for (int i = 0; i < count; i++)
		map->ids[i] = ids ? ids[i] : -1;
	return map;
}

struct perf_thread_map *perf_thread_map__new_dummy(void)
{
	return perf_thread_map__new_array(1, NULL);
}

struct perf_thread_map *perf_thread_map__get(struct perf_thread_map *map)
{
	if (map)
		map->references++;
	return map;
}

void perf_thread_map__put(struct perf_thread_map *map)
{
	if (map && !--map->references)
		free(map);
}

static bool has_index(const struct perf_thread_map *map, int index)
{
	return map && index >= 0 && index < map->count;
}

void perf_thread_map__set_pid(struct perf_thread_map *map, int index, pid_t pid)
{
	if (has_index(map, index))
		map->ids[index] = pid;
	else
		libperf_tell(LIBPERF_WARN, "the thread map has no index %d\n", index);
}

int perf_thread_map__nr(struct perf_thread_map *map)
{
	return map ? map->count : 1;
}

pid_t perf_thread_map__pid(struct perf_thread_map *map, int index)
{
	return has_index(map, index) ? map->ids[index] : -1;
}

int perf_thread_map__idx(struct perf_thread_map *map, pid_t pid)
{
	for (int i = 0; i < perf_thread_map__nr(map); i++)
		if (perf_thread_map__pid(map, i) == pid)
			return i;
	return -1;
}

char *perf_thread_map__comm(struct perf_thread_map *map, int index)
{
	(void)map;
	(void)index;
	return NULL;
}
