/*
 * Prints a tracepoint's raw data by its format, which is compiled once. Neither is trusted: every read
 * is checked, and no format can loop or call anything.
 */
#pragma once

#include "trace/conversion.h"

struct tracepoint;

/* Borrows the data and the format file. A print format that is not understood is no error. */
MUST_CHECK struct wick_error *tracepoint_new(const struct tracing_data *data, struct cursor file,
					     struct tracepoint **out);
void tracepoint_free(struct tracepoint *tracepoint);
DEFINE_DROP(tracepoint)

/*
 * Appends printable text without a line's end; where the print format cannot be followed, "name=value"
 * for each field. Appends nothing and returns false if the data is too short for its fields.
 */
MUST_CHECK bool tracepoint_print(struct tracepoint *tracepoint, struct cursor raw,
				 const struct kernel_namer *namer, struct text *out);
/* Appends what trace_field_bytes has found, by the field's type alone. Text is not made printable. */
void trace_field_print(const struct trace_field *field, struct cursor bytes, struct text *out);
