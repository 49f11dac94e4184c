/* What a hardware trace, Intel PT's, adds to the plan of a recording. */
#pragma once

#include "perfdata/aux.h"
#include "record/options.h"

struct trace_plan {
	bool is_on;
	uint32_t event; /* its index. Its group is the first, so the first rings are those with a trace. */
	size_t buffer_size;
	size_t sync_distance; /* about how far apart the places are at which decoding can start */
	struct pt_info info;  /* all but the scale of time. The filter is the event's. */
};

struct plan;

/* Before the roles are given: finds the tracing event, if any, and puts its group first. */
MUST_CHECK struct wick_error *trace_plan_make(struct plan *plan, const struct record_options *options);
/* After the attrs are chosen: sizes the buffers, and warns of what will hinder decoding. */
MUST_CHECK struct wick_error *trace_plan_complete(struct plan *plan, const struct record_options *options);
/* Halves the buffers, unless the user chose their size or they are as small as is of use. */
bool trace_plan_shrink(struct plan *plan, const struct record_options *options);
/* Whether the trace has the times by which it is put in order with the other records. */
bool trace_plan_has_times(const struct plan *plan);
