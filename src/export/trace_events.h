/*
 * The events of Chrome's trace format. Perfetto puts the ends of spans before all else that has their time,
 * so whoever adds spans must let time pass between a span's beginning and its end.
 */
#pragma once

#include "export/json.h"
#include "export/threads.h"

/* Zero it and set the first two fields. */
struct trace_events {
	const struct threads *threads;
	struct sink *sink;
	struct snippets ids; /* by thread */
	bool has_any;
};

enum phase {
	PHASE_BEGIN = 'B',
	PHASE_END = 'E',
	PHASE_INSTANT = 'i',
	PHASE_METADATA = 'M',
};

void trace_events_release(struct trace_events *events);
void trace_events_start(struct trace_events *events);
/* Adds all of an event but its name, its arguments and the closing brace. */
void trace_events_open(struct trace_events *events, enum phase phase, uint32_t thread, uint64_t time);
/* Adds the members that name an event. */
void trace_add_name(struct text *out, const char *name, const char *category);
/* Names the threads, which must be finished, and ends the file. */
void trace_events_finish(struct trace_events *events);
