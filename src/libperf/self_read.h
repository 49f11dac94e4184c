/* Reading a hardware event of the calling thread from the CPU's registers, without a system call. */
#pragma once

#include <linux/perf_event.h>
#include <perf/evsel.h>

/* Tests stand in for these. Both are NULL on an architecture for which they are not written. */
struct cpu_registers {
	bool (*counter)(uint32_t number, uint64_t *value);
	uint64_t (*cycles)(void); /* of the clock that the page's time fields refer to */
};

extern const struct cpu_registers this_cpu;

/*
 * Sets the count, and the times if `wants_times`. Returns false if the event has no counter at the moment,
 * or if this thread may not read it.
 */
bool self_read(const volatile struct perf_event_mmap_page *page, const struct cpu_registers *registers,
	       bool wants_times, struct perf_counts_values *out);
