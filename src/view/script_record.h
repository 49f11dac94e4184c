/* The fields of `script` that come straight from a sample's record. */
#pragma once

#include "session/session.h"
#include "unwind/arch.h"

struct record_fields {
	unsigned fields;
	const struct sample *sample;
	const struct sample_details *details;
	struct sample_head head;
	struct sample_tail tail;
};

/* Returns false if the record is too short. */
MUST_CHECK bool record_fields_decode(struct record_fields *record, const struct batch *batch);
/* Those that are printed before the instruction's address, and those after it. */
void record_fields_add_leading(const struct record_fields *record, struct session *session, struct text *out);
void record_fields_add_trailing(const struct record_fields *record, const struct arch *arch,
				struct text *out);
