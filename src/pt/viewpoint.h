/* Asks a sealed timeline who runs on a CPU, and which code is where. Any thread may. */
#pragma once

#include "pt/timeline.h"

/* The thread of the host, and the thread of the guest that it runs. */
struct actors {
	int32_t pid, tid;
	int32_t vcpu; /* -1 if the guest's thread is not known */
	int32_t guest_pid, guest_tid;
};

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
