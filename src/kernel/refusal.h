/*
 * Why the kernel refused an event. It answers with little more than EINVAL, so the cause is worked out here.
 */
#pragma once

#include <errno.h>

#include "kernel/event_set.h"

struct refusal {
	const struct kernel *kernel;
	const struct event_target *target;
	struct event_spec *leader, *spec;
	int code;		  /* the errno */
	bool fits_alone;	  /* the event is a group's member, and would have been accepted outside it */
	bool fits_without_guests; /* as on Apple's CPUs, which count only for the host */
	bool fits_without_trace;  /* it is the term aux-output that the PMU lacks */
	int32_t thread;		  /* that it was refused on, or ANY_THREAD */
};

static inline bool errno_is_denial(int code)
{
	return code == EACCES || code == EPERM || code == ENOSYS;
}

static inline bool refusal_is_denial(const struct refusal *refusal)
{
	return errno_is_denial(refusal->code);
}

static inline bool refusal_is_lack(const struct refusal *refusal)
{
	int code = refusal->code;
	return code == ENOENT || code == ENODEV || code == ENXIO || code == EOPNOTSUPP;
}

/* What in the event or its group is to blame, or NULL if the machine just lacks it or nothing stands out. */
const char *refusal_find_fault(const struct refusal *refusal);
MUST_CHECK __attribute__((returns_nonnull)) struct wick_error *refusal_explain(const struct refusal *refusal);
/* The part of that for a denial. It names the one setting that is in the way. */
MUST_CHECK __attribute__((returns_nonnull)) struct wick_error *
refusal_explain_denial(const struct refusal *refusal);
/* For an event that was opened, but whose filter was refused. */
MUST_CHECK __attribute__((returns_nonnull)) struct wick_error *
refusal_explain_filter(const struct kernel *kernel, const struct event_spec *spec, int code);
