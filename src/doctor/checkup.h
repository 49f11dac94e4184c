/* What the parts of a machine's examination share. */
#pragma once

#include "base/parse.h"
#include "doctor/machine.h"

struct checkup {
	const struct machine_facts *facts;
	const struct kernel *kernel;
	struct account *account;
	struct number_list cpus;
	int64_t paranoia;
	bool has_perfmon; /* or a capability that includes it, and outside any user namespace */
	bool is_virtual, is_contained, is_filtered;
	bool can_sample; /* from checkup_events on */
};

MUST_CHECK struct wick_error *checkup_events(struct checkup *checkup);
void checkup_resources(const struct checkup *checkup);
void checkup_names(const struct checkup *checkup);

/* The least that a profile needs: the clock, in user space. */
static inline struct event_attr plainest_event(void)
{
	return (struct event_attr){ .type = PERF_TYPE_SOFTWARE,
				    .config = PERF_COUNT_SW_CPU_CLOCK,
				    .period = 1000000,
				    .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID,
				    .flags = ATTR_DISABLED | ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV };
}
