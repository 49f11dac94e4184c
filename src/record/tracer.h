/* Takes a hardware trace out of its buffers: all of it as it comes, or the newest part at a snapshot. */
#pragma once

#include "kernel/aux_ring.h"
#include "kernel/ring_set.h"
#include "record/plan.h"

/* What the buffers held at one moment. A zeroed one is empty. */
struct trace_haul {
	VEC(struct aux_piece) pieces; /* whose sizes are not padded */
	struct text data;	      /* of each in turn */
};

struct trace_buffer {
	struct aux_ring ring;
	struct aux_piece origin; /* the buffer, thread and CPU */
};

/* Zero it and set the first four fields, which are borrowed. Without a trace in the plan, it does nothing. */
struct tracer {
	const struct record_options *options;
	const struct plan *plan;
	const struct event_set *events;
	const struct ring_set *rings;

	VEC(struct trace_buffer) buffers; /* by ring */
	bool has_looked;
	uint64_t overflows, partials; /* as the kernel has told of them */
};

/* After the rings. The error's code is EPERM if the user may not lock that much memory. */
MUST_CHECK struct wick_error *tracer_map(struct tracer *tracer);
/* Before the rings. */
void tracer_unmap(struct tracer *tracer);

/*
 * Appends one pass over every buffer. Call it after the pass over the rings, and give it their records.
 * `is_running` is whether the tracing event is meant to be enabled, which it then is afterwards.
 */
MUST_CHECK struct wick_error *tracer_collect(struct tracer *tracer, const struct text *records,
					     bool takes_snapshot, bool is_running, struct trace_haul *out);
/* At the end: says what was lost, and what else will disappoint. `written` is the size of the whole trace. */
void tracer_tell(const struct tracer *tracer, uint64_t written);

void trace_haul_release(struct trace_haul *haul);
