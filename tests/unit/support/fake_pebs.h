/*
 * A kernel to put behind the seam that has Intel PT and PEBS. It follows Linux 7.3: perf_get_aux_event,
 * perf_put_aux_event and merge_sched_in in the core, and collect_events and intel_pmu_hw_config on x86.
 */
#pragma once

#include "kernel/event_set.h"

enum fake_state {
	FAKE_CLOSED,
	FAKE_ERROR,
	FAKE_OFF,
	FAKE_ON,
};

struct pebs_event {
	int fd, other_end;
	int tid, cpu;
	size_t leader; /* an index; its own if it has none */
	struct event_attr attr;
	enum fake_state state;
	bool lost_trace;	   /* its leader was closed before it */
	uint64_t enabled, running; /* in ns */
	uint64_t place;		   /* of a leader, in the queue for the CPU */
	char filter[128];
};

/* Set the fields up to `notices`, where zero stands for a CPU that can do it all, and start it. */
struct fake_pebs {
	struct kernel kernel;
	bool lacks_output, is_busy, always_traces_branches;
	int refuses_counters; /* with this errno */
	unsigned lost_precision;

	struct text notices; /* one a line */
	VEC(struct pebs_event) events;
	int closings;
	uint64_t ticks, last_place;
};

enum {
	FAKE_PT_TYPE = 88,
	FAKE_COUNTERS = 4
};

/* `machine` is as for fake_sysfs. The /proc is the scratch folder "proc". */
void fake_pebs_start(struct fake_pebs *fake, const char *machine);
/* Fails the test if an event is still open. */
void fake_pebs_release(struct fake_pebs *fake);
struct notifier fake_pebs_notifier(struct fake_pebs *fake);
/* Lets milliseconds pass, with a rotation after each. Every thread changes CPUs after each tenth. */
void fake_pebs_run(struct fake_pebs *fake, unsigned milliseconds);
