/* Shows what is asked of the kernel, in the form of perf's -vv. */
#pragma once

#include "base/interner.h"
#include "kernel/event_spec.h"
#include "kernel/seam.h"

/* A kernel that passes every call on, and tells standard error of the events that are opened. */
struct attr_log {
	struct kernel kernel;
	const struct kernel *inner;
	unsigned verbosity;    /* 1 for the refusals alone */
	struct interner shown; /* the attrs, each of which is printed once */
};

struct attr_log attr_log_over(const struct kernel *inner, unsigned verbosity);
void attr_log_release(struct attr_log *log);
/* Appends each event's name and attr. */
void attr_log_add_specs(const struct event_specs *specs, struct text *out);
