/* A kernel to put behind the seam whose counters read as a test says: hardware that the machine may lack. */
#pragma once

#include "kernel/counts.h"

struct fake_counter {
	int fd, tid, cpu;
	int leader; /* a descriptor, or -1 */
	struct event_attr attr;
	bool was_enabled;
	unsigned readings; /* so far */
	unsigned opening;  /* how many times the same event was opened there before */
};

/* Set the fields up to `counters`, of which only `count` is needed, and start it. */
struct fake_counters {
	struct kernel kernel;
	struct count (*count)(const struct fake_counter *counter);
	int (*refuse)(const struct event_attr *attr); /* returns an errno, or 0 */
	unsigned busy_reads;			      /* so many fail with ECHILD */

	VEC(struct fake_counter) counters; /* all that were ever opened */
};

/* `machine` is as for fake_sysfs. The /proc is the scratch folder "proc". */
void fake_counters_start(struct fake_counters *fake, const char *machine);
/* Fails the test if a counter is still open. */
void fake_counters_release(struct fake_counters *fake);
