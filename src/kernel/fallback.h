/* What to do when the kernel refuses an event: ask for the next best thing, or explain. */
#pragma once

#include "kernel/event_set.h"

struct fallback {
	const struct kernel *kernel;
	const struct event_target *target;
	size_t event_count;
	bool used_clock, dropped_kernel, dropped_deferral, stretched_period;
};

/* Changes what the kernel would accept but not honour. Call it before the first try. */
void fallback_prepare(struct fallback *fallback, struct event_spec *spec);
/*
 * Changes the spec, or the group that `leader` starts, so that another try may succeed, or returns why none
 * can. `code` is the errno.
 */
MUST_CHECK struct wick_error *fallback_adjust(struct fallback *fallback, struct event_spec *leader,
					      struct event_spec *spec, int code);
/* Says which changes the user should know of. */
void fallback_tell(const struct fallback *fallback, const struct notifier *notifier);
