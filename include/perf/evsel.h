/*
 * An evsel is one event, opened once for each pair of a CPU and a thread. Calls name a pair by its indexes in
 * the two maps. Those that act on many pairs pass over any that perf_evsel__close_cpu has closed.
 */
#ifndef PERFWICK_PERF_EVSEL_H
#define PERFWICK_PERF_EVSEL_H

#include <linux/types.h>
#include <perf/core.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

struct perf_cpu_map;
struct perf_event_attr;
struct perf_evsel;
struct perf_thread_map;

/* What a read yields. The attr's read_format asks for the fields after the first. */
__extension__ struct perf_counts_values {
	__extension__ union {
		__extension__ struct {
			uint64_t val;  /* the count */
			uint64_t ena;  /* nanoseconds for which the event was enabled */
			uint64_t run;  /* the part of those in which it had a counter */
			uint64_t id;   /* as in its samples */
			uint64_t lost; /* samples for which the ring had no room */
		};
		uint64_t values[5];
	};
};

/*
 * Copies the attr, which may be of any version. Like the kernel, it takes attr->size bytes, or 64 if that is
 * 0: set the size to use bp_len or any later field. Returns NULL if memory runs out.
 */
LIBPERF_API struct perf_evsel *perf_evsel__new(struct perf_event_attr *attr);
/* Closes and frees the evsel, which may be NULL. If it is in an evlist, it leaves that. */
LIBPERF_API void perf_evsel__delete(struct perf_evsel *evsel);

/* The evsel's own attr, which lives as long as it does. Change it only while the evsel is closed. */
LIBPERF_API struct perf_event_attr *perf_evsel__attr(struct perf_evsel *evsel);
/* The CPUs that an evlist has given it, or NULL. The reference stays the evsel's. */
LIBPERF_API struct perf_cpu_map *perf_evsel__cpus(struct perf_evsel *evsel);
/* The threads that an evlist has given it, or NULL. The reference stays the evsel's. */
LIBPERF_API struct perf_thread_map *perf_evsel__threads(struct perf_evsel *evsel);

/*
 * Opens the event for every pair, after closing what was open. A group's leader must be opened first, on the
 * same maps. Returns 0, or a negative errno and leaves nothing open.
 */
LIBPERF_API int perf_evsel__open(struct perf_evsel *evsel, struct perf_cpu_map *cpus,
				 struct perf_thread_map *threads);
/* Closes all pairs, and undoes perf_evsel__mmap. The evsel can be opened again. */
LIBPERF_API void perf_evsel__close(struct perf_evsel *evsel);
/* Closes the pairs of one CPU. The others keep their indexes. */
LIBPERF_API void perf_evsel__close_cpu(struct perf_evsel *evsel, int cpu_map_idx);

/* Starts all pairs. This and the next four return 0, or -1 if the kernel refuses or no such pair is open. */
LIBPERF_API int perf_evsel__enable(struct perf_evsel *evsel);
/* Starts every thread's event on one CPU. */
LIBPERF_API int perf_evsel__enable_cpu(struct perf_evsel *evsel, int cpu_map_idx);
/* Starts one thread's event on every CPU. */
LIBPERF_API int perf_evsel__enable_thread(struct perf_evsel *evsel, int thread);
/* Stops all pairs. They keep their counts, and what remains of their limits. */
LIBPERF_API int perf_evsel__disable(struct perf_evsel *evsel);
/* Stops every thread's event on one CPU. */
LIBPERF_API int perf_evsel__disable_cpu(struct perf_evsel *evsel, int cpu_map_idx);

/*
 * Reads one pair. With PERF_FORMAT_GROUP it yields this evsel's part of the group's values. Returns 0, or a
 * negative errno and zeros; -ENODATA is for a pinned event that has lost its counter.
 */
LIBPERF_API int perf_evsel__read(struct perf_evsel *evsel, int cpu_map_idx, int thread,
				 struct perf_counts_values *count);
/*
 * With `scale`, estimates what an event that shared its counter would have counted with one of its own.
 * *outcome, unless NULL, becomes 1 if the count was raised, -1 if the event never ran, and otherwise 0.
 */
LIBPERF_API void perf_counts_values__scale(struct perf_counts_values *count, bool scale, __s8 *outcome);

/*
 * Maps each pair's control page, and `pages` more: 0 or a power of two. A thread that opened a hardware event
 * on itself then reads it without a system call, where the CPU allows. Returns 0, -EINVAL if the evsel is
 * closed or mapped already, or -1.
 */
LIBPERF_API int perf_evsel__mmap(struct perf_evsel *evsel, int pages);
/* Undoes that, if it was done. */
LIBPERF_API void perf_evsel__munmap(struct perf_evsel *evsel);
/* A pair's struct perf_event_mmap_page, valid until it is unmapped or closed. NULL if there is none. */
LIBPERF_API void *perf_evsel__mmap_base(struct perf_evsel *evsel, int cpu_map_idx, int thread);

/*
 * The rest is not in libperf 7.3. A signal handler may make these calls, and the evsel's calls that enable,
 * disable and read, if it runs in the thread that uses the evsel. They need up to 8 KiB of its stack, or 24
 * with PERF_FORMAT_GROUP in a group of more than 20.
 */

/*
 * Adds `refresh` to the number of overflows that each pair may still have. A pair disables itself at its last
 * one. With `enable` the pairs start now. Without, they stay as they are, and the limit holds once a call or
 * enable_on_exec starts them.
 *
 * A total of 0 means no limit, so a pair that has run out and is only enabled has none. So does a negative
 * total, but each overflow lowers that further, and later calls add to it.
 *
 * A tracepoint, probe or breakpoint that has used up its limit is opened anew, unless it watches a whole CPU,
 * or the calling thread on any CPU. It keeps its descriptor's number, its counts, ring and signal, but gets
 * another id. That cannot be done in a group, which gives -EOPNOTSUPP.
 *
 * Returns 0, or a negative errno and leaves the limits as they were: -EINVAL if the evsel is closed, has no
 * period or is inherited, and -EOVERFLOW if the total is too much for an int.
 */
LIBPERF_API int perf_evsel__refresh(struct perf_evsel *evsel, int refresh, bool enable);
/*
 * Gives every pair a new period, or a new frequency if the attr has `freq`, and then stores it in the attr.
 * What had passed of the old period is forgotten. Children that inherited the event earlier keep theirs.
 *
 * Returns 0, or a negative errno and keeps the old value: -EINVAL if the evsel is closed or has no period, or
 * if the value is 0 or too high.
 */
LIBPERF_API int perf_evsel__period(struct perf_evsel *evsel, __u64 period);
/*
 * Has each overflow of the open evsel send a signal to the thread `tid`, where 0 is the calling one and -1
 * any of this process. si_code is POLL_HUP for the last overflow of a limit, and POLL_IN for the others.
 * si_fd is the pair's descriptor. Only real-time signals queue up. Signal 0 ends this. Returns 0 or a
 * negative errno.
 */
LIBPERF_API int perf_evsel__signal(struct perf_evsel *evsel, int signo, pid_t tid);
/*
 * A pair's descriptor, or -EINVAL if it is not open. It stays the evsel's: do not close it, and leave
 * enabling, limits and periods to the calls above. Do not reset its count if you use limits, which are
 * tracked by it. Once a ring is mapped, it polls as readable when records wait.
 */
LIBPERF_API int perf_evsel__fd(struct perf_evsel *evsel, int cpu_map_idx, int thread);

#ifdef __cplusplus
}
#endif

#endif
