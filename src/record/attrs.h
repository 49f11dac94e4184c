/* What the options and an event's own terms make of its attr. */
#pragma once

#include "record/options.h"

/* The part that an event plays in a recording. */
struct role {
	struct call_graph call_graph;
	bool tracks;	    /* it carries the side-band records */
	bool is_implied;    /* the user did not name it, and it is there for those alone */
	bool follows_trace; /* decoding needs its records from the first moment */
};

/* `frequency` is for events that have no period. The stack's size and the watermark are left to the plan. */
MUST_CHECK struct wick_error *attr_choose(struct event_spec *spec, struct role *role,
					  const struct record_options *options, uint64_t frequency);
/* Makes a member of a group whose leader samples for all follow the leader. Both have been chosen. */
void attr_follow(struct event_spec *member, const struct event_spec *leader);

static inline bool event_is_kernels_own(const struct event_spec *spec)
{
	uint32_t type = spec->attr.type;
	return type == PERF_TYPE_SOFTWARE || type == PERF_TYPE_TRACEPOINT || type == PERF_TYPE_BREAKPOINT;
}

static inline bool event_overwrites(const struct event_spec *spec, const struct record_options *options)
{
	return spec->terms.given & TERM_OVERWRITE ? spec->terms.overwrite : options->overwrites;
}
