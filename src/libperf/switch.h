/*
 * Enabling and disabling one descriptor, and changing its limit and period, without the kernel's surprises.
 * These return 0 or a negative errno.
 */
#pragma once

#include "libperf/evsel.h"

/* Does what must come before enabling, none of which makes the event count. */
int switch_prepare(const struct perf_evsel *evsel, struct descriptor *descriptor);
/* For a member of a group that has just been opened or enabled: has it count from now, if its leader does. */
int switch_join_leader(const struct perf_evsel *evsel, const struct descriptor *descriptor);
int switch_on(const struct perf_evsel *evsel, struct descriptor *descriptor);
int switch_off(const struct perf_evsel *evsel, struct descriptor *descriptor);
/* Prepare first. */
int switch_add_to_limit(const struct perf_evsel *evsel, struct descriptor *descriptor, int amount,
			bool enable);
/* Undoes that as far as it can, by the `was_on` of the descriptor's limit. */
void switch_take_back(const struct perf_evsel *evsel, struct descriptor *descriptor, int amount);
/* Leaves the attr to the caller. */
int switch_period(const struct perf_evsel *evsel, struct descriptor *descriptor, uint64_t period);
