/* A sample in the form that plug-ins take. */
#pragma once

#include <perf/perf_dlfilter.h>

#include "session/sample.h"

/* Zero it before the first use, and release it after the last. */
struct sample_fields {
	struct perf_dlfilter_sample shown; /* points into the batch and into the rest */
	const struct event *event;	   /* as the sample's own recording has it, where that is known */
	VEC(__u64) chain;
	VEC(struct perf_branch_entry) branches;
};

/* The sample must have details. Fails if its record is too short. */
MUST_CHECK struct wick_error *sample_fields_fill(struct sample_fields *fields, const struct catalog *catalog,
						 const struct batch *batch, const struct sample *sample);
void sample_fields_release(struct sample_fields *fields);
