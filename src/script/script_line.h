/* The line that `script` prints for a sample. */
#pragma once

#include "base/file.h"
#include "script/script_calls.h"
#include "script/script_flow.h"
#include "script/script_instruction.h"
#include "script/script_origin.h"
#include "script/script_record.h"
#include "tally/script_trace.h"

/* Zeroed, there are none. */
struct line_limits {
	struct string_list last_callers; /* a call chain ends at any of these functions */
	uint64_t blocks;		 /* of instructions, between the latest branches */
};

/* Zero it and set the first four fields. Running out of memory sticks in the text that is printed to. */
struct line_printer {
	struct session *session;
	struct origin_printer *origins;
	const struct field_plan *plan;
	const struct line_limits *limits;
	uint64_t undecodable; /* samples that were too short for their fields */
	bool has_records;     /* the session was asked for them */
	int name_width;
	VEC(struct line_format *) formats; /* by event */
	VEC(struct renderings *) renderings;
	struct arena storage;
	struct record_printer records;
	struct trace_printer traces;
	struct instruction_printer instructions;
	struct flag_texts flags;
	struct call_column calls;
};

/* Starts `origins` too. Adds what it needs to `needs`, with which the session is to be started then. */
MUST_CHECK struct wick_error *line_printer_start(struct line_printer *printer, struct session_needs *needs);
void line_printer_release(struct line_printer *printer);

void line_printer_print(struct line_printer *printer, const struct batch *batch, const struct sample *sample,
			struct text *out);
/* Every sample that the session's filter admits. Returns false once output has failed. */
bool line_printer_print_batch(struct line_printer *printer, const struct batch *batch, struct sink *sink);
/* Prepares the texts of the frames in a batch that will be printed whole. Leaves `out` as it was. */
void line_printer_rehearse(struct line_printer *printer, const struct batch *batch, struct text *out);
