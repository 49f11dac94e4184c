/* The text of each kind of record. Each part that follows the type's name adds whole lines. */
#pragma once

#include "base/file.h"
#include "perfdata/code.h"
#include "script/register_names.h"
#include "session/session.h"
#include "tally/data_source.h"

/* What is needed of a recording's header, which cannot be asked while it is read. */
struct dumped_recording {
	char *name;	      /* printable */
	uint64_t start;	      /* the position from which perf counts */
	uint64_t sample_type; /* of all events so far */
	bool has_events, has_trailers, has_intel_pt;
	uint16_t machine;
	uint32_t branch_counters, branch_counter_width;
	struct register_names registers;
	struct text features; /* a pipe's, as --header has them */
	uint32_t feature_ends[FEATURE_KNOWN_LIMIT];
};

/* All up to and including the type's name. */
void dump_heading(const struct dumped_recording *recording, const struct batch_record *kept,
		  const struct record *record, struct text *out);

/* These return false if the record is too short. Whatever they have added is then replaced with this. */
#define DUMP_TOO_SHORT ": too short for its contents\n"

/* A kernel's record other than a sample, as --show-task-events and its kin have it. */
MUST_CHECK bool dump_sideband(struct session *session, const struct batch_record *kept,
			      const struct record *record, struct text *out);
/* `code` is room to work in. */
MUST_CHECK bool dump_sample(const struct dumped_recording *recording, const struct event *event,
			    const struct record *record, struct sample_code *code, struct text *out);
MUST_CHECK bool dump_deferred_chain(const struct event *event, const struct record *record,
				    struct sample_code *code, struct text *out);
MUST_CHECK bool dump_read(const struct event *event, const struct record *record, struct text *out);
/* A record that the recorder made. It adds nothing for a type that has nothing to say. */
MUST_CHECK bool dump_tool_record(const struct record *record, struct text *out);
/* Takes the words of an AUXTRACE_INFO record for Intel PT. */
void dump_trace_settings(struct cursor *c, struct text *out);
/* It ends the current line first. The text is many times as long as the trace, and is flushed as it grows. */
void dump_packets(struct cursor trace, struct sink *sink);

/* What "%#x" prints. */
static inline void add_number(struct text *out, const char *before, uint64_t value)
{
	text_add_string(out, before);
	text_add_string(out, value ? "0x" : "");
	text_add_hex(out, value, 0);
}

/* What "%d/%d" prints. */
static inline void add_ids(struct text *out, const char *before, int32_t pid, int32_t tid)
{
	text_add_string(out, before);
	text_add_signed(out, pid, 0);
	text_add_char(out, '/');
	text_add_signed(out, tid, 0);
}
