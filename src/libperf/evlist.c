#include <perf/cpumap.h>
#include <perf/evlist.h>
#include <perf/threadmap.h>
#include <poll.h>

#include "base/vec.h"
#include "libperf/evsel.h"
#include "libperf/mmap.h"
#include "libperf/report.h"

struct perf_evlist {
	struct perf_evsel *first, *last;
	struct perf_cpu_map *cpus;
	struct perf_thread_map *threads;
	bool has_maps;
	struct perf_mmap *rings[2]; /* the first of each set, by whether it overwrites */
	VEC(struct pollfd) polled;
	VEC(struct perf_mmap *) ring_of_polled;
};

struct perf_evlist *perf_evlist__new(void)
{
	return calloc(1, sizeof(struct perf_evlist));
}

void perf_evlist__delete(struct perf_evlist *evlist)
{
	if (!evlist)
		return;
	perf_evlist__munmap(evlist);
	while (evlist->last)
		perf_evsel__delete(evlist->last);
	perf_cpu_map__put(evlist->cpus);
	perf_thread_map__put(evlist->threads);
	free(evlist);
}

/* The new references come first, since the old maps may be the same. */
static void replace_maps(struct perf_cpu_map **cpus_at, struct perf_thread_map **threads_at,
			 struct perf_cpu_map *cpus, struct perf_thread_map *threads)
{
	perf_cpu_map__get(cpus);
	perf_thread_map__get(threads);
	perf_cpu_map__put(*cpus_at);
	perf_thread_map__put(*threads_at);
	*cpus_at = cpus;
	*threads_at = threads;
}

void perf_evlist__set_maps(struct perf_evlist *evlist, struct perf_cpu_map *cpus,
			   struct perf_thread_map *threads)
{
	evlist->has_maps = true;
	replace_maps(&evlist->cpus, &evlist->threads, cpus, threads);
	for (struct perf_evsel *evsel = evlist->first; evsel; evsel = evsel->next)
		replace_maps(&evsel->cpus, &evsel->threads, cpus, threads);
}

void perf_evlist__add(struct perf_evlist *evlist, struct perf_evsel *evsel)
{
	if (evsel->list)
		perf_evlist__remove(evsel->list, evsel);
	evsel->list = evlist;
	evsel->previous = evlist->last;
	*(evlist->last ? &evlist->last->next : &evlist->first) = evsel;
	evlist->last = evsel;
	if (evlist->has_maps)
		replace_maps(&evsel->cpus, &evsel->threads, evlist->cpus, evlist->threads);
}

void perf_evlist__remove(struct perf_evlist *evlist, struct perf_evsel *evsel)
{
	if (evsel->list != evlist)
		return;
	*(evsel->previous ? &evsel->previous->next : &evlist->first) = evsel->next;
	*(evsel->next ? &evsel->next->previous : &evlist->last) = evsel->previous;
	evsel->previous = evsel->next = NULL;
	evsel->list = NULL;
}

struct perf_evsel *perf_evlist__next(struct perf_evlist *evlist, struct perf_evsel *evsel)
{
	return evsel ? evsel->next : evlist->first;
}

void perf_evlist__set_leader(struct perf_evlist *evlist)
{
	for (struct perf_evsel *evsel = evlist->first; evsel; evsel = evsel->next)
		evsel_join(evsel, evlist->first);
}

int perf_evlist__nr_groups(struct perf_evlist *evlist)
{
	int count = 0;
	for (const struct perf_evsel *evsel = evlist->first; evsel; evsel = evsel->next)
		count += evsel->leader == evsel && evsel->nr_members > 1;
	return count;
}

/* The kernel has no event for any thread on any CPU, and no ring there for an inherited one. */
static bool needs_cpus(const struct perf_evlist *evlist)
{
	for (const struct perf_evsel *evsel = evlist->first; evsel; evsel = evsel->next)
		if (evsel->attr.fields.inherit && evsel->attr.fields.sample_period)
			return true;
	return perf_thread_map__idx(evlist->threads, -1) >= 0;
}

int perf_evlist__open(struct perf_evlist *evlist)
{
	if (evlist->has_maps && !evlist->cpus && needs_cpus(evlist)) {
		struct perf_cpu_map *online = perf_cpu_map__new_online_cpus();
		if (!online)
			return -errno;
		perf_evlist__set_maps(evlist, online, evlist->threads);
		perf_cpu_map__put(online);
	}
	for (struct perf_evsel *evsel = evlist->first; evsel; evsel = evsel->next) {
		int result = perf_evsel__open(evsel, evsel->cpus, evsel->threads);
		if (result) {
			perf_evlist__close(evlist);
			return with_errno(result);
		}
	}
	return 0;
}

void perf_evlist__close(struct perf_evlist *evlist)
{
	for (struct perf_evsel *evsel = evlist->last; evsel; evsel = evsel->previous)
		perf_evsel__close(evsel);
	/* Their numbers may come to mean other files. */
	evlist->polled.len = evlist->ring_of_polled.len = 0;
}

/* Acts on the evsels that lead, or on the others. */
static void switch_some(struct perf_evlist *evlist, bool enable, bool leaders)
{
	int index = 0;
	for (struct perf_evsel *evsel = evlist->first; evsel; evsel = evsel->next, index++)
		if ((evsel->leader == evsel) == leaders &&
		    (enable ? perf_evsel__enable : perf_evsel__disable)(evsel))
			libperf_tell(LIBPERF_ERR, "cannot %s event %d of the list: %s\n",
				     enable ? "enable" : "disable", index, strerror(errno));
}

/* In this order, all of a group starts at one moment, and stops at one moment. */
void perf_evlist__enable(struct perf_evlist *evlist)
{
	switch_some(evlist, true, false);
	switch_some(evlist, true, true);
}

void perf_evlist__disable(struct perf_evlist *evlist)
{
	switch_some(evlist, false, true);
	switch_some(evlist, false, false);
}

/* The kernel lets events share a ring if they are on one CPU, or else follow one thread. */
static int connect_to_ring(struct perf_evlist *evlist, const struct perf_evsel *evsel,
			   const struct descriptor *descriptor, size_t size)
{
	bool overwrites = evsel->attr.fields.write_backward;
	int thread_index = descriptor->cpu == -1 ? evsel_thread_index(evsel, descriptor) : 0;
	struct perf_mmap **at = &evlist->rings[overwrites];
	while (*at && ((*at)->cpu != descriptor->cpu || (*at)->thread_index != thread_index))
		at = &(*at)->next;
	int result = *at ? evsel_send(evsel, descriptor, PERF_EVENT_IOC_SET_OUTPUT, (uintptr_t)(*at)->fd)
			 : mmap_open(evsel->kernel, descriptor->fd, size, overwrites, at);
	if (result)
		return result;
	struct perf_mmap *map = *at;
	if (!map->writers++) {
		map->cpu = descriptor->cpu;
		map->thread_index = thread_index;
		map->fd = descriptor->fd;
	}
	/* A ring that overwrites never needs draining, so only its end is of interest. */
	struct pollfd entry = { descriptor->fd, overwrites ? 0 : POLLIN };
	return vec_push(&evlist->polled, entry) && vec_push(&evlist->ring_of_polled, map) ? 0 : -ENOMEM;
}

static int connect_all(struct perf_evlist *evlist, size_t size)
{
	for (const struct perf_evsel *evsel = evlist->first; evsel; evsel = evsel->next) {
		if (!evsel->descriptors)
			return -EINVAL;
		evsel_each(descriptor, evsel) {
			int result = connect_to_ring(evlist, evsel, descriptor, size);
			if (result)
				return result;
		}
	}
	return 0;
}

int perf_evlist__mmap(struct perf_evlist *evlist, int pages)
{
	perf_evlist__munmap(evlist);
	if (pages < 0)
		return as_minus_one(-EINVAL);
	int result = connect_all(evlist, (size_t)pages * (size_t)getpagesize());
	if (result)
		perf_evlist__munmap(evlist);
	return as_minus_one(result);
}

void perf_evlist__munmap(struct perf_evlist *evlist)
{
	for (size_t set = 0; set < ARRAY_LEN(evlist->rings); set++)
		for (struct perf_mmap *map; (map = evlist->rings[set]);) {
			evlist->rings[set] = map->next;
			mmap_free(map);
		}
	vec_release(&evlist->polled);
	vec_release(&evlist->ring_of_polled);
}

struct perf_mmap *perf_evlist__next_mmap(struct perf_evlist *evlist, struct perf_mmap *map, bool overwrite)
{
	return map ? map->next : evlist->rings[overwrite];
}

int perf_evlist__poll(struct perf_evlist *evlist, int timeout)
{
	return poll(evlist->polled.items, evlist->polled.len, timeout);
}

int perf_evlist__filter_pollfd(struct perf_evlist *evlist, short flags)
{
	size_t kept = 0;
	for (size_t i = 0; i < evlist->polled.len; i++) {
		struct perf_mmap *map = evlist->ring_of_polled.items[i];
		if (evlist->polled.items[i].revents & flags) {
			map->writers--;
		} else {
			evlist->polled.items[kept] = evlist->polled.items[i];
			evlist->ring_of_polled.items[kept++] = map;
		}
	}
	evlist->polled.len = evlist->ring_of_polled.len = kept;
	return (int)kept;
}
