/* What evlist prints. */
#pragma once

#include "base/error.h"
#include "perfdata/header.h"

struct event_list_options {
	bool attributes, rates, groups, trace_fields;
};

MUST_CHECK struct wick_error *event_list_add(const struct header *header,
					     const struct event_list_options *options, struct text *out);
