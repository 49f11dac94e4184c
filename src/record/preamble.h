/*
 * The records that come before all others, and by which a trace is tied to the rest: the scale of time, the
 * ring of each event, and the settings of the trace. A guest's recording needs the first two for its host's.
 */
#pragma once

#include "kernel/ring_set.h"
#include "record/plan.h"

/* Appends nothing where no reader would need them. */
void preamble_make(const struct record_options *options, const struct plan *plan,
		   const struct event_set *events, const struct ring_set *rings, struct text *records);
