/* What the programs that test the installed libperf library share. They see only its public headers. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <errno.h>
#include <perf/cpumap.h>
#include <perf/event.h>
#include <perf/evlist.h>
#include <perf/evsel.h>
#include <perf/mmap.h>
#include <perf/threadmap.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define TEST(name) static void name(void **state __attribute__((unused)))
#define CASE(name) cmocka_unit_test(name)
/* Like assert_true, but analysers can tell that nothing after a failure runs. */
#define require(condition)                                                                                   \
	((condition) ? (void)0 : (_assert_true(0, #condition, __FILE__, __LINE__), abort()))
#define assert_done(call) assert_int_equal(call, 0)
#define assert_fails(call, result, code) (assert_int_equal(call, result), assert_int_equal(errno, code))

/* Disabled, and open to any user. */
static inline struct perf_event_attr software_event(uint64_t config, uint64_t period)
{
	return (struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE,
					 .size = sizeof(struct perf_event_attr),
					 .config = config,
					 .sample_period = period,
					 .disabled = 1,
					 .exclude_kernel = 1 };
}

static inline struct perf_evsel *add_event(struct perf_evlist *list, struct perf_event_attr attr)
{
	struct perf_evsel *evsel = perf_evsel__new(&attr);
	require(evsel);
	perf_evlist__add(list, evsel);
	return evsel;
}

/* Takes over `cpus`. */
static inline struct perf_evlist *list_on(struct perf_cpu_map *cpus, int count, pid_t *tids)
{
	struct perf_evlist *list = perf_evlist__new();
	struct perf_thread_map *threads = perf_thread_map__new_array(count, tids);
	require(list && threads);
	perf_evlist__set_maps(list, cpus, threads);
	perf_cpu_map__put(cpus);
	perf_thread_map__put(threads);
	return list;
}

static inline struct perf_counts_values counts_at(struct perf_evsel *evsel, int cpu_index, int thread_index)
{
	struct perf_counts_values counts;
	assert_done(perf_evsel__read(evsel, cpu_index, thread_index, &counts));
	return counts;
}

static inline uint64_t count_of(struct perf_evsel *evsel)
{
	return counts_at(evsel, 0, 0).val;
}

/* Causes a page fault at the start of each page, in order. */
static inline __attribute__((no_sanitize("address"))) void touch(volatile char *pages, size_t count)
{
	for (size_t i = 0, page = (size_t)getpagesize(); i < count; i++)
		pages[i * page] = 1;
}

static inline char *fresh_pages(size_t count)
{
	size_t size = count * (size_t)getpagesize();
	char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	require(pages != MAP_FAILED);
	madvise(pages, size, MADV_NOHUGEPAGE);
	return pages;
}

/* There may be a few more faults than that, in the code that runs. */
static inline void cause_faults(size_t count)
{
	char *pages = fresh_pages(count);
	touch(pages, count);
	munmap(pages, count * (size_t)getpagesize());
}

static inline int drain_ring(struct perf_mmap *ring)
{
	int samples = 0;
	assert_done(perf_mmap__read_init(ring));
	for (union perf_event *event; (event = perf_mmap__read_event(ring)); perf_mmap__consume(ring))
		samples += event->header.type == PERF_RECORD_SAMPLE;
	perf_mmap__read_done(ring);
	return samples;
}

static inline int drain(struct perf_evlist *list)
{
	int samples = 0;
	struct perf_mmap *ring;
	perf_evlist__for_each_mmap(list, ring, false)
		samples += drain_ring(ring);
	return samples;
}

/* The CPUs that the program was allowed when it first asked. */
static inline struct perf_cpu_map *allowed_cpus(void)
{
	static cpu_set_t allowed;
	if (!CPU_COUNT(&allowed))
		assert_done(sched_getaffinity(0, sizeof(allowed), &allowed));
	struct perf_cpu_map *map = NULL;
	for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		struct perf_cpu_map *one = CPU_ISSET(cpu, &allowed) ? perf_cpu_map__new_int((int)cpu) : NULL;
		assert_done(perf_cpu_map__merge(&map, one));
		perf_cpu_map__put(one);
	}
	return map;
}

static inline void move_to(pid_t tid, struct perf_cpu cpu)
{
	cpu_set_t one;
	CPU_ZERO(&one);
	CPU_SET((size_t)cpu.cpu, &one);
	assert_done(sched_setaffinity(tid, sizeof(one), &one));
}
