/*
 * What the kernel will not tell: whether an event is enabled, and what is left of its limit of overflows.
 * Both change without a call from us, at an exec and at the last overflow, so they are worked out from the
 * event's count and time, and from /proc. Nothing here changes the event, and all of it is safe in a signal
 * handler.
 */
#pragma once

#include "base/macros.h"

struct descriptor;
struct perf_evsel;

struct limit {
	int64_t left;	/* of the kernel's limit, when the count was `mark`; 0 or less for none */
	int64_t stored; /* to be added to it by the next enable */
	uint64_t mark;	/* a count at which a period began */
	uint64_t step;	/* what is counted from one overflow to the next; 0 if the kernel varies it */
	uint64_t image; /* stands for the program that the thread ran when the event was opened */
	bool is_on, awaits_exec;
	bool was_on;	    /* before a call that may have to be undone */
	bool needs_restart; /* the last overflow has left it in a state that enabling does not mend */
	bool is_due;	    /* the next thing that it counts may overflow, whatever the period */
};

/* For an event that has just been opened. */
void limit_begin(const struct perf_evsel *evsel, struct descriptor *descriptor);
/* Brings the descriptor's `limit` up to date. */
void limit_observe(const struct perf_evsel *evsel, struct descriptor *descriptor);
/* Notes what is about to be added to the kernel's limit. Observe first. */
void limit_add(const struct perf_evsel *evsel, struct descriptor *descriptor, int64_t amount);
/* Notes that a period of this length, as the attr would hold it, has just begun. */
void limit_new_period(const struct perf_evsel *evsel, struct descriptor *descriptor, uint64_t period);
/* For an event that was due and has been disabled since: observes, and takes that overflow into account. */
void limit_observe_due(const struct perf_evsel *evsel, struct descriptor *descriptor);

/* Whether the count tells exactly how often the event has overflowed. */
bool limit_is_exact(const struct perf_evsel *evsel);
/* Whether its target is on a CPU whenever the calling thread is. */
bool limit_target_always_runs(const struct descriptor *descriptor);
/* Whether the leader of its group, if it has one, lets it run. */
bool limit_leader_is_on(const struct perf_evsel *evsel, const struct descriptor *descriptor);
/* The attr's period or frequency as PERF_EVENT_IOC_PERIOD takes it. */
uint64_t limit_kernel_period(const struct perf_evsel *evsel, uint64_t period);
