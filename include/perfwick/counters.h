/* Counts events in the calling program, as `perfwick stat` would. It needs no privilege. */
#ifndef PERFWICK_COUNTERS_H
#define PERFWICK_COUNTERS_H

#include <perfwick/common.h>

#ifdef __cplusplus
extern "C" {
#endif

struct wick_counters;

enum wick_counters_flags {
	WICK_COUNTERS_THIS_THREAD = 1 << 0 /* only the thread that opens the counters */
};

struct wick_counters_opts {
	size_t size;
	uint64_t flags; /* enum wick_counters_flags */
	wick_notice_hook *notice;
	void *notice_context;
};

/* More may be added, each a further reason why there is no value. */
enum wick_count_status {
	WICK_COUNT_VALID = 0,
	WICK_COUNT_NOT_RUN = 1,	    /* it was started, but other events always had the hardware */
	WICK_COUNT_UNSUPPORTED = 2, /* this machine lacks the event */
	WICK_COUNT_FORBIDDEN = 3    /* it happens only in the kernel, which privilege or :u leaves out */
};

struct wick_count {
	size_t size;
	const char *name; /* it gains the modifier "u" where the kernel had to be left out */
	const char *unit; /* of `value`: "ns" for the clocks, and mostly "" */
	uint64_t status;  /* an enum wick_count_status */
	/* NaN unless it is valid. If events took turns on the hardware, it is scaled to the whole time. */
	double value;
	uint64_t raw;			     /* what the kernel counted */
	uint64_t time_enabled, time_running; /* in nanoseconds; if equal, `value` is no estimate */
};

/* Lives as long as its counters, with all that it points to. Each wick_counters_read overwrites it. */
struct wick_reading {
	size_t size;
	const struct wick_count *const *counts; /* in the order of the list; a pattern may make several */
	size_t length;
};

/*
 * Opens a list of events in perf's syntax, such as "task-clock,{cycles,instructions}". The counters are
 * stopped, and at 0. They cover every thread of the process, and all the threads and processes that those
 * start later. An event that this machine lacks is no error: its count says so.
 *
 * It takes a descriptor for each event and present thread, and raises the soft limit on them if need be.
 */
WICK_API WICK_MUST_CHECK struct wick_error *
wick_counters_open(const char *events, const struct wick_counters_opts *opts, struct wick_counters **out);
/* Running counters need not be stopped first. */
WICK_API void wick_counters_free(struct wick_counters *counters);

/* Counts add up over all the spells between these two. Repeating either does nothing. */
WICK_API WICK_MUST_CHECK struct wick_error *wick_counters_start(struct wick_counters *counters);
WICK_API WICK_MUST_CHECK struct wick_error *wick_counters_stop(struct wick_counters *counters);
/* Takes the counts and their times back to 0, whether the counters run or not. */
WICK_API WICK_MUST_CHECK struct wick_error *wick_counters_reset(struct wick_counters *counters);
/* Gives the counts so far, whether the counters run or not. */
WICK_API WICK_MUST_CHECK struct wick_error *wick_counters_read(struct wick_counters *counters,
							       const struct wick_reading **out);

#ifdef __cplusplus
}
#endif

#endif
