/* Every record of a recording, in hexadecimal and in words: the output of -D. */
#pragma once

#include "base/file.h"
#include "perfdata/code.h"
#include "session/session.h"

/*
 * The dump alone, and then the counts of the records, as `report -D` has them. Takes a session that is open
 * and not yet started.
 */
MUST_CHECK struct wick_error *dump_print(struct session *session, bool is_unordered, bool hides_packets,
					 struct sink *sink);

/* For a view that prints more between the records. Zero it and set the first three fields. */
struct dumper {
	struct session *session;
	bool is_for_report; /* the two commands differ in which records they call "unhandled" */
	bool hides_packets;
	bool is_unordered;
	VEC(struct dumped_recording) recordings;
	struct sample_code code;
	struct text sampled_trace; /* that of the latest sample, which follows all else that is said of it */
};

/* Adds what the dump needs to `needs`, with which the session is to be started then. */
MUST_CHECK struct wick_error *dumper_start(struct dumper *dumper, struct session_needs *needs);
void dumper_release(struct dumper *dumper);

/* Returns false if the record is too short for its contents. Any other failure sticks in the sink. */
MUST_CHECK bool dumper_add_record(struct dumper *dumper, const struct batch *batch,
				  const struct batch_record *kept, struct sink *sink);
/* Adds what is left to say of the latest record. Call it after the last batch. */
void dumper_end_record(struct dumper *dumper, struct sink *sink);
/* The thread and the binary that a sample was found to be of. */
void dumper_add_finding(const struct dumper *dumper, const struct sample *sample, struct text *out);
/* What a view returns as damage, given that of the session and how many records were too short. */
MUST_CHECK struct wick_error *dump_damage(const struct session *session, struct wick_error *damage,
					  uint64_t too_short);
