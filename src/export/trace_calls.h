/*
 * Spans from the branches of a hardware trace. After each branch a thread has a span for every call that
 * is open, and on top one for the function that it is in. So a jump into another function, such as a tail
 * call or the one in a PLT, ends a span and begins the next at the same depth.
 */
#pragma once

#include "export/trace_events.h"

/* Zero it and set the first three fields. Running out of memory sticks in the sink. */
struct call_spans {
	struct session *session;
	struct threads *threads;
	struct trace_events *events;
	VEC(struct caller) callers; /* by thread */
	struct snippets names;	    /* by frame */
	bool has_any, lacks_times;
};

void call_spans_release(struct call_spans *spans);
/* The session must give the depths of calls. */
void call_spans_follow(struct call_spans *spans, const struct sample *sample, const struct sample_flow *flow);
/* Ends a thread's spans, as when it runs another program. */
void call_spans_end(struct call_spans *spans, uint32_t thread);
void call_spans_end_all(struct call_spans *spans);
