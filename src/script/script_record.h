/* The fields of `script` that come from a sample's record and its details. */
#pragma once

#include "script/register_names.h"
#include "session/session.h"

/* Zero it and set the first field. */
struct record_printer {
	struct session *session;
	VEC(struct recorded_machine) machines; /* by recording */
	size_t source_width;		       /* of the widest data source so far */
};

/* Call it before session_start. */
MUST_CHECK struct wick_error *record_printer_start(struct record_printer *printer);
void record_printer_release(struct record_printer *printer);

struct record_fields {
	uint64_t fields;
	const struct batch *batch;
	const struct sample *sample;
	bool is_decoded;
	struct sample_head head;
	struct sample_tail tail;
};

/* Fills in the last three fields, which are zero without it. Returns false if the record is too short. */
MUST_CHECK bool record_fields_decode(struct record_fields *record);
/* Those that are printed before the instruction's address, after it, and after the instruction. */
void record_fields_add_leading(const struct record_fields *record, struct record_printer *printer,
			       struct text *out);
void record_fields_add_trailing(const struct record_fields *record, struct record_printer *printer,
				struct text *out);
void record_fields_add_pages(const struct record_fields *record, struct text *out);
