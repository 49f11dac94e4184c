#include "libperf/mmap.h"

#include "libperf/report.h"

int mmap_open(const struct kernel *kernel, int fd, size_t size, bool overwrites, struct perf_mmap **out)
{
	AUTO(heap_drop) struct perf_mmap *map = malloc(sizeof(*map) + MIN(size, UINT16_MAX));
	if (!map)
		return -ENOMEM;
	*map = (struct perf_mmap){ .kernel = kernel };
	int code = (overwrites ? ring_map_overwriting : ring_map)(&map->ring, kernel, fd, size);
	if (!code)
		*out = MOVE(map);
	return -code;
}

void mmap_free(struct perf_mmap *map)
{
	ring_unmap(&map->ring, map->kernel);
	free(map);
}

static uint64_t head_of(const struct perf_mmap *map)
{
	return __atomic_load_n(&map->ring.page->data_head, __ATOMIC_ACQUIRE);
}

int perf_mmap__read_init(struct perf_mmap *map)
{
	if (!map->ring.page)
		return with_errno(-ENOENT);
	if (map->ring.overwrites) {
		map->position = map->start = head_of(map);
		map->end = map->start + MIN(map->last_start - map->start, map->ring.size);
	}
	return 0;
}

union perf_event *perf_mmap__read_event(struct perf_mmap *map)
{
	const struct ring *ring = &map->ring;
	if (!ring->page)
		return NULL;
	uint64_t waiting = (map->ring.overwrites ? map->end : head_of(map)) - map->position;
	if (waiting < RECORD_HEADER_SIZE || waiting > ring->size)
		return NULL;
	/* Records are aligned to 8 bytes, so no header wraps around. */
	size_t offset = map->position & (ring->size - RECORD_HEADER_SIZE), before_wrap = ring->size - offset;
	size_t size = record_at((const uint8_t *)ring->data + offset, false).size;
	/* The oldest record of a full ring has lost its end to the newest. */
	if (size < RECORD_HEADER_SIZE || size > waiting)
		return NULL;
	map->position += size;
	if (size <= before_wrap)
		return (union perf_event *)(ring->data + offset);
	memcpy(map->whole, ring->data + offset, before_wrap);
	memcpy((char *)map->whole + before_wrap, ring->data, size - before_wrap);
	return (union perf_event *)map->whole;
}

void perf_mmap__consume(struct perf_mmap *map)
{
	if (!map->ring.page)
		return;
	if (!map->ring.overwrites)
		__atomic_store_n(&map->ring.page->data_tail, map->position, __ATOMIC_RELEASE);
	bool is_drained = head_of(map) == (map->ring.overwrites ? map->last_start : map->position);
	if (!map->writers && is_drained && !map->ring.page->aux_size)
		ring_unmap(&map->ring, map->kernel);
}

void perf_mmap__read_done(struct perf_mmap *map)
{
	map->last_start = map->start;
}
