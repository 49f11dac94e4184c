/* All that measures during one run: the kernel's counters, and the tool events. */
#pragma once

#include <sys/resource.h>

#include "kernel/counts.h"
#include "kernel/time_spent.h"
#include "stat/agenda.h"

/* One event on one thread or CPU. */
struct meter {
	uint32_t spec;
	int32_t thread, cpu;
	uint64_t last; /* a tool event's source, when it was last looked at */
	bool is_on;
};

/* Zero it and set `set.kernel`. The vectors run in parallel, and start with the set's events. */
struct meters {
	struct event_set set;
	const struct agenda *agenda;
	VEC(struct meter) all;
	VEC(struct count) counts; /* since opening, as of the latest reading */
	uint64_t duration;	  /* for which they have been on, in ns */
	uint64_t looked_at;
	bool are_on;
	const struct rusage *usage; /* set it once a counted command has ended */
};

/* Fallbacks change the agenda's specs. Close the meters even after a failure. */
MUST_CHECK struct wick_error *meters_open(struct meters *meters, struct agenda *agenda,
					  const struct target_options *target,
					  const struct notifier *notifier);
/* Turns on those that an exec will not. */
MUST_CHECK struct wick_error *meters_start(struct meters *meters);
/* Turns them on or off: those of the named event, or all if the name is NULL. */
MUST_CHECK struct wick_error *meters_switch(struct meters *meters, const char *name, bool on);
/* Brings the tool events up to date, which is impossible once their threads are gone. */
void meters_follow(struct meters *meters);
MUST_CHECK struct wick_error *meters_read(struct meters *meters);
void meters_close(struct meters *meters);
