/* A trace as a tree of calls: the field `callindent` of `script`, and --graph-function. */
#pragma once

#include "session/session.h"

/* Zero it. */
struct call_column {
	size_t width; /* it follows the lines, but in large steps */
};

void call_column_add(struct call_column *column, struct session *session, uint64_t fields,
		     const struct sample *sample, const struct sample_flow *flow, struct text *out);

/* Zero it and set the first two fields. Running out of memory sticks in `failed`. */
struct call_filter {
	struct session *session;
	const struct string_list *functions;
	struct idmap thread_ids;
	VEC(struct filtered_thread) threads;
	bool failed;
};

void call_filter_release(struct call_filter *filter);
/* Whether the sample is within one of the functions, or there are none. It takes the samples in order. */
bool call_filter_admits(struct call_filter *filter, const struct batch *batch, const struct sample *sample);
