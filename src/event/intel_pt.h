/* The event of Intel Processor Trace: what it traces by default, and what the CPU allows. */
#pragma once

#include "event/lookup.h"

/* Sets what is traced when no term says otherwise: branches and time, as far as the CPU can. */
MUST_CHECK struct wick_error *intel_pt_set_defaults(const struct pmu *pmu, struct event_attr *attr);
/* Checks the latest draft, whose terms have been applied, against the PMU's capabilities. */
MUST_CHECK struct wick_error *intel_pt_check(struct lookup *lookup, const struct phrase *phrase);
/* Refuses the latest draft if it is not the only Intel PT event, among the drafts and the earlier specs. */
MUST_CHECK struct wick_error *intel_pt_check_alone(struct lookup *lookup, const struct phrase *phrase,
						   const struct event_specs *earlier);

/* Says why sysfs shows no such PMU. */
MUST_CHECK __attribute__((returns_nonnull)) struct wick_error *
intel_pt_explain_absence(const struct kernel *kernel);
