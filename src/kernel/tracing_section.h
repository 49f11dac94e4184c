/* Makes the part of a recording that describes its tracepoints, which trace/tracing_data.h reads. */
#pragma once

#include "base/text.h"
#include "kernel/tracefs.h"

struct tracepoint_choice {
	const struct tracefs *tracefs; /* may be NULL if there are no names */
	struct string_list names;
	VEC(uint64_t) unknown; /* the IDs of those that get a format without any field of their own */
};

void tracepoint_choice_release(struct tracepoint_choice *choice);
/* Appends it, in the byte order of `out`. */
MUST_CHECK struct wick_error *tracing_section_put(struct text *out, const struct tracepoint_choice *choice);
/* Appends the name that the section gives to an unknown tracepoint. */
void unknown_tracepoint_add_name(struct text *out, uint64_t id);
