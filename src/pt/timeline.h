/*
 * A recording's side-band, taken in whole before its trace is decoded: who ran where, with which code, at any
 * time. That lets each stretch of the trace be decoded apart from the others. Times are in ticks.
 */
#pragma once

#include "model/machine.h"
#include "pt/pokes.h"
#include "pt/setup.h"
#include "pt/spaces.h"

/* The thread of the host, and the thread of the guest that it runs. */
struct actors {
	int32_t pid, tid;
	int32_t vcpu; /* -1 if the guest's thread is not known */
	int32_t guest_pid, guest_tid;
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

/* What one CPU or thread sees at one time. Zero it, and set `cpu`, or else -1 and the host's actor. */
struct viewpoint {
	int32_t cpu;
	struct actors actors;
	uint64_t time, until; /* nothing changes before the second */
	size_t shifts_done;
	bool has_shift_due, has_seen_switch;
	const struct space_era *space, *guest_space;
	const struct space_era *registered[2]; /* by the host's kernel, and by the guest's */
};

/*
 * Moves on to a time. The kernel announces a switch before it makes it; with `waits`, the latest one is held
 * back until timeline_switch.
 */
void timeline_look(const struct timeline *timeline, struct viewpoint *view, uint64_t time, bool waits);
/* The kernel is seen to switch threads. Returns when that was announced, which may still lie ahead, or 0. */
uint64_t timeline_switch(const struct timeline *timeline, struct viewpoint *view, uint64_t now);
/* Its module is NULL if nothing is mapped there. */
struct mapping timeline_find(const struct timeline *timeline, const struct viewpoint *view, uint64_t address,
			     bool in_guest);
const struct pokes *timeline_pokes(const struct timeline *timeline, const struct module *module);
