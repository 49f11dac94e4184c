/* Events as users name them: "cycles:up,cpu-clock,r1a8". */
#pragma once

#include "kernel/event_spec.h"
#include "kernel/seam.h"

/* What names are looked up in. */
struct event_scope {
	const struct kernel *kernel;
	const char *program; /* whose functions are meant where no file is named; may be NULL */
	struct notifier notifier;
};

/* Appends the events of a comma-separated list. */
MUST_CHECK struct wick_error *event_specs_parse(struct event_specs *specs, const struct event_scope *scope,
						const char *list);
