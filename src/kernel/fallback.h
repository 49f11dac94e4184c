/* What to do when the kernel refuses an event: ask for the next best thing, or explain. */
#pragma once

#include "kernel/refusal.h"

struct fallback {
	const struct kernel *kernel;
	struct event_specs *specs;
	const struct notifier *notifier;
	const char *dropped_kernel; /* what is left of sampling or of counting, or NULL */
	bool used_clock, dropped_deferral, stretched_period;
};

/* Changes what the kernel would accept but not honour. Call it before the first try. */
void fallback_prepare(struct fallback *fallback, struct event_spec *spec);
/* Changes the event or its group so that another try may succeed, or returns why none can. */
MUST_CHECK struct wick_error *fallback_adjust(struct fallback *fallback, const struct refusal *refusal);
/* Says which changes the user should know of. */
void fallback_tell(const struct fallback *fallback);
