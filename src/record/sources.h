/* The sections of a new recording's header that describe where its events come from. */
#pragma once

#include "kernel/event_spec.h"
#include "kernel/seam.h"
#include "perfdata/header.h"

/* The PMUs' numbers, CPUs and abilities. Adds nothing if every event is one of the kernel's own. */
MUST_CHECK struct wick_error *sources_describe_pmus(struct header *header, const struct kernel *kernel,
						    const struct event_specs *specs);
/* The formats of the tracepoints, if there are any. */
MUST_CHECK struct wick_error *sources_describe_tracepoints(struct header *header, const struct kernel *kernel,
							   const struct event_specs *specs);
