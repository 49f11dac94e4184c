/* What is inside an evsel. Functions here return 0 or a negative errno. */
#pragma once

#include <perf/evsel.h>
#include <pthread.h>

#include "kernel/ring.h"
#include "libperf/limit.h"

enum {
	ATTR_ROOM = 4096 /* the most that the kernel takes, with the usual size of page */
};

/* A caller's attr may be of a newer version than ours. */
union any_attr {
	struct perf_event_attr fields;
	char bytes[ATTR_ROOM];
};

/* The kernel has its own code for the overflows of each. */
enum event_family {
	FAMILY_COUNTER, /* of a PMU */
	FAMILY_CLOCK,
	FAMILY_SOFTWARE,
	FAMILY_HOOK, /* tracepoints, probes and breakpoints */
};

/* The event on one CPU and thread. */
struct descriptor {
	int fd;	 /* -1 once closed */
	int cpu; /* or -1 */
	int tid; /* or -1, but never 0 */
	bool watches_opener;
	struct ring own_ring;
	struct limit limit;
	struct perf_counts_values carried; /* from the events that it has had before */
};

struct perf_evsel {
	/* libperf's own tests reach for these two, so they come first. */
	struct perf_evsel *leader;
	int nr_members;
	struct perf_evsel *next_in_group; /* a circle */
	unsigned joined, last_joined;	  /* the order in which the kernel got the members */

	struct perf_evlist *list;
	struct perf_evsel *previous, *next;
	struct perf_cpu_map *cpus;
	struct perf_thread_map *threads;
	const struct kernel *kernel;
	const struct cpu_registers *registers;
	bool may_have_handler; /* until then, calls spare themselves the blocking of signals */

	/* While it is open: */
	struct descriptor *descriptors; /* by CPU, and then by thread */
	int cpu_count, thread_count;
	pthread_t opener;
	enum event_family family;
	uint64_t max_frequency; /* of a clock */
	char *probed;		/* a copy of the string that a probe's attr points to */
	bool is_mapped;

	union any_attr attr;
};

/* Loops over the descriptors that are open. */
#define evsel_each(each, evsel) for (struct descriptor *each = NULL; (each = evsel_next(evsel, each));)

/* These three return NULL where there is no open descriptor. */
struct descriptor *evsel_next(const struct perf_evsel *evsel, const struct descriptor *previous);
struct descriptor *evsel_descriptor(const struct perf_evsel *evsel, int cpu_index, int thread_index);
/* What another evsel of the group has for the same CPU and thread. */
struct descriptor *evsel_peer(const struct perf_evsel *evsel, const struct descriptor *descriptor,
			      const struct perf_evsel *other);

static inline int evsel_cpu_index(const struct perf_evsel *evsel, const struct descriptor *descriptor)
{
	return (int)((descriptor - evsel->descriptors) / evsel->thread_count);
}

static inline int evsel_thread_index(const struct perf_evsel *evsel, const struct descriptor *descriptor)
{
	return (int)((descriptor - evsel->descriptors) % evsel->thread_count);
}

static inline int evsel_send(const struct perf_evsel *evsel, const struct descriptor *descriptor,
			     unsigned long request, uintptr_t argument)
{
	return evsel->kernel->control(evsel->kernel, descriptor->fd, request, argument);
}

/* Always asks the kernel. */
int evsel_read(const struct perf_evsel *evsel, const struct descriptor *descriptor,
	       struct perf_counts_values *out);
/* Puts a new, disabled event behind the same number, with the old one's counts, ring and signal. */
int evsel_reopen(const struct perf_evsel *evsel, struct descriptor *descriptor);
/* Leaves any other group first. An evsel that is its own leader is left on its own. */
void evsel_join(struct perf_evsel *evsel, struct perf_evsel *leader);
