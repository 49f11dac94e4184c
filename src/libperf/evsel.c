/* Making, grouping and mapping evsels. */
#include "libperf/evsel.h"

#include <perf/cpumap.h>
#include <perf/evlist.h>
#include <perf/threadmap.h>

#include "libperf/report.h"
#include "libperf/self_read.h"

struct perf_evsel *perf_evsel__new(struct perf_event_attr *attr)
{
	if (!attr)
		return null_with_errno(EINVAL);
	struct perf_evsel *evsel = calloc(1, sizeof(*evsel));
	if (!evsel)
		return NULL;
	/* Only the size tells how long the caller's struct is. Opening refuses a senseless one. */
	bool has_size = attr->size >= PERF_ATTR_SIZE_VER0 && attr->size <= ATTR_ROOM;
	memcpy(evsel->attr.bytes, attr, has_size ? attr->size : PERF_ATTR_SIZE_VER0);
	evsel->leader = evsel->next_in_group = evsel;
	evsel->nr_members = 1;
	evsel->kernel = &running_kernel;
	evsel->registers = &this_cpu;
	return evsel;
}

static void leave_group(struct perf_evsel *evsel)
{
	struct perf_evsel *before = evsel;
	while (before->next_in_group != evsel)
		before = before->next_in_group;
	if (before != evsel)
		evsel->leader->nr_members--;
	before->next_in_group = evsel->next_in_group;
	evsel->leader = evsel->next_in_group = evsel;
}

void evsel_join(struct perf_evsel *evsel, struct perf_evsel *leader)
{
	while (evsel->leader == evsel && evsel->next_in_group != evsel)
		leave_group(evsel->next_in_group);
	leave_group(evsel);
	if (leader == evsel)
		return;
	evsel->leader = leader;
	evsel->next_in_group = leader->next_in_group;
	leader->next_in_group = evsel;
	leader->nr_members++;
}

void perf_evsel__delete(struct perf_evsel *evsel)
{
	if (!evsel)
		return;
	perf_evsel__close(evsel);
	evsel_join(evsel, evsel);
	if (evsel->list)
		perf_evlist__remove(evsel->list, evsel);
	perf_cpu_map__put(evsel->cpus);
	perf_thread_map__put(evsel->threads);
	free(evsel);
}

struct perf_event_attr *perf_evsel__attr(struct perf_evsel *evsel)
{
	return &evsel->attr.fields;
}

struct perf_cpu_map *perf_evsel__cpus(struct perf_evsel *evsel)
{
	return evsel->cpus;
}

struct perf_thread_map *perf_evsel__threads(struct perf_evsel *evsel)
{
	return evsel->threads;
}

struct descriptor *evsel_next(const struct perf_evsel *evsel, const struct descriptor *previous)
{
	ptrdiff_t count = (ptrdiff_t)evsel->cpu_count * evsel->thread_count;
	for (ptrdiff_t i = previous ? previous - evsel->descriptors + 1 : 0; i < count; i++)
		if (evsel->descriptors[i].fd >= 0)
			return &evsel->descriptors[i];
	return NULL;
}

struct descriptor *evsel_descriptor(const struct perf_evsel *evsel, int cpu_index, int thread_index)
{
	if (cpu_index < 0 || cpu_index >= evsel->cpu_count || thread_index < 0 ||
	    thread_index >= evsel->thread_count)
		return NULL;
	struct descriptor *found =
		&evsel->descriptors[(ptrdiff_t)cpu_index * evsel->thread_count + thread_index];
	return found->fd >= 0 ? found : NULL;
}

struct descriptor *evsel_peer(const struct perf_evsel *evsel, const struct descriptor *descriptor,
			      const struct perf_evsel *other)
{
	return evsel_descriptor(other, evsel_cpu_index(evsel, descriptor),
				evsel_thread_index(evsel, descriptor));
}

int perf_evsel__fd(struct perf_evsel *evsel, int cpu_map_idx, int thread)
{
	const struct descriptor *descriptor = evsel_descriptor(evsel, cpu_map_idx, thread);
	if (descriptor && evsel->attr.fields.sample_period)
		evsel->may_have_handler = true;
	return with_errno(descriptor ? descriptor->fd : -EINVAL);
}

int perf_evsel__mmap(struct perf_evsel *evsel, int pages)
{
	if (!evsel->descriptors || evsel->is_mapped)
		return with_errno(-EINVAL);
	if (pages < 0)
		return as_minus_one(-EINVAL);
	size_t size = (size_t)pages * (size_t)getpagesize();
	evsel_each(descriptor, evsel) {
		int code = ring_map(&descriptor->own_ring, evsel->kernel, descriptor->fd, size);
		if (code) {
			perf_evsel__munmap(evsel);
			return as_minus_one(-code);
		}
	}
	evsel->is_mapped = true;
	return 0;
}

void perf_evsel__munmap(struct perf_evsel *evsel)
{
	evsel_each(descriptor, evsel)
		ring_unmap(&descriptor->own_ring, evsel->kernel);
	evsel->is_mapped = false;
}

void *perf_evsel__mmap_base(struct perf_evsel *evsel, int cpu_map_idx, int thread)
{
	const struct descriptor *descriptor = evsel_descriptor(evsel, cpu_map_idx, thread);
	return descriptor ? descriptor->own_ring.page : NULL;
}
