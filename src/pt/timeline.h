/*
 * A recording's side-band, taken in whole before its trace is decoded: who ran where, with which code, at any
 * time. That lets each stretch of the trace be decoded apart from the others. Times are in ticks.
 */
#pragma once

#include "model/machine.h"
#include "pt/pokes.h"
#include "pt/setup.h"
#include "pt/spaces.h"

/* The process that the code which a kernel registers and removes as it runs is kept under. */
#define KERNEL_PID INT32_MIN

/* The threads that ran on a CPU of the host or of a guest. */
struct roster {
	struct shift {
		uint64_t time;
		int32_t pid, tid;
		bool is_announced; /* by the thread before, which ran on for a little */
	} * items;
	size_t len, cap;
	bool is_of_guest;
};

/* Zero it and set `setup`. Running out of memory sticks in `failed`. */
struct timeline {
	const struct pt_setup *setup;
	struct machine *machine; /* a twin of the one that names the samples */
	struct idmap roster_by_cpu;
	VEC(struct roster) rosters;
	struct space_history spaces;
	struct idmap kernel_by_machine; /* of the guests */
	VEC(const struct space *) kernels;
	VEC(struct pokes) pokes; /* by module */
	const struct event *switch_event;
	uint32_t next_tid_at; /* in the raw data of that tracepoint */
	uint64_t latest;
	bool failed;
};

MUST_CHECK struct wick_error *timeline_start(struct timeline *timeline, const struct machine *machine);
/* In the order of time. `event` may be NULL. */
void timeline_note(struct timeline *timeline, const struct event *event, const struct record *record);
/* The pid of a thread of the host, or -1. Only before the seal. */
int32_t timeline_pid_of(struct timeline *timeline, int32_t tid);
/* A process that no switch names is traced, and may run a guest that the user has described. */
void timeline_expect_guest(struct timeline *timeline, int32_t pid);
/* From here on it is only read, by any thread. */
void timeline_seal(struct timeline *timeline);
void timeline_release(struct timeline *timeline);

const struct pokes *timeline_pokes(const struct timeline *timeline, const struct module *module);

/* NULL if nobody is known to have run there. */
static inline struct roster *timeline_roster(const struct timeline *timeline, int32_t machine_pid,
					     int32_t cpu)
{
	uint32_t found = idmap_get(&timeline->roster_by_cpu, process_key(machine_pid, cpu));
	return found ? &timeline->rosters.items[found - 1] : NULL;
}
