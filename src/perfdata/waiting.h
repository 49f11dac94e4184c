/* The events whose periods are the nanoseconds for which a thread did not run. docs/waiting.md has the
 * format. */
#pragma once

#include "perfdata/sample.h"

#define BLOCKED_EVENT "offcpu-time"
#define PREEMPTED_EVENT "preempted-time"

/* perf's --off-cpu gives times from this on to its sums over the whole recording. */
#define UNTIMED_WAIT (UINT64_MAX << 32)

enum waiting {
	WAITING_NONE,
	WAITING_BLOCKED,
	WAITING_PREEMPTED,
	WAITING_KINDS,
};

enum waiting waiting_of(const struct event_attr *attr, const char *name);

static inline uint16_t misc_in_user_space(uint16_t misc)
{
	return (uint16_t)((misc & ~(unsigned)PERF_RECORD_MISC_CPUMODE_MASK) | PERF_RECORD_MISC_USER);
}

/* The innermost address of a chain's part in user space, or 0. */
uint64_t chain_user_address(struct cursor chain);

/*
 * perf's BPF program puts the thread, the period and the chain of a blocked thread into the raw field. This
 * moves them to the head. Returns false if the field is too short.
 */
MUST_CHECK bool waiting_unpack(const struct event_attr *attr, struct sample_head *head);
