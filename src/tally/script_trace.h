/* The `trace` field of `script`: a tracepoint's own fields, by the formats of the sample's recording. */
#pragma once

#include "tally/kernel_names.h"

/* A zeroed printer can be released. Running out of memory sticks in the text that is printed to. */
struct trace_printer {
	struct session *session;
	VEC(struct traced_recording) recordings;
	struct kernel_names names;
	struct wick_error *damage; /* to the formats */
};

/* Call it before session_start. */
MUST_CHECK struct wick_error *trace_printer_start(struct trace_printer *printer, struct session *session);
void trace_printer_release(struct trace_printer *printer);

/* Returns false if the raw data is too short for the tracepoint's fields. */
MUST_CHECK bool trace_printer_print(struct trace_printer *printer, const struct sample *sample,
				    struct cursor raw, struct text *out);
/* Tells what could not be named, and returns what was wrong with the formats, if anything. */
MUST_CHECK struct wick_error *trace_printer_finish(struct trace_printer *printer);
