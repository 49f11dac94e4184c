/*
 * The term aux-output, which sends an event's precise (PEBS) samples into the Intel PT trace. Without it
 * they go to the CPU's DS area, and a CPU sends all of them to one place at a time.
 */
#pragma once

#include "event/syntax.h"

/* Whether some other group wants the other place, on a CPU that both are on. */
bool group_has_rival(const struct event_specs *specs, const struct event_spec *leader);

/* Lets Intel PT lead the ungrouped events after it, up to the last that has aux-output, as perf does. */
void aux_output_gather(struct event_specs *specs);
/* Refuses what the kernel would, or would open and never run. Tells of groups that will take turns. */
MUST_CHECK struct wick_error *aux_output_check(const struct event_specs *specs, const struct kernel *kernel,
					       const struct notifier *notifier);
