/*
 * While a guest runs, a trace's timestamps are the guest's: the host's counter plus an offset that belongs
 * to the virtual CPU's control structure (VMCS). The crystal clock has no offset, and so gives that one away.
 */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "perfdata/aux.h"

struct tsc_offset {
	uint64_t vmcs; /* its page number; 0 where the trace has not named one yet */
	uint64_t offset;
};

/* The value of --vm-time-correlation. An offset of 0 is one that is to be measured. */
struct correlation_options {
	bool is_given, is_dry_run;
	uint64_t usual_offset;
	VEC(struct tsc_offset) offsets;
};

/* "[dry-run] [OFFSET[:VMCS[,VMCS]...]]...", or NULL. A later call replaces what an earlier one chose. */
MUST_CHECK struct wick_error *correlation_options_parse(struct correlation_options *options,
							const char *text);
void correlation_options_release(struct correlation_options *options);

struct stored_piece {
	struct aux_piece record;
	struct cursor data;
	uint64_t position; /* of the data in their file */
	bool follows_loss; /* the buffer had run full */
};

struct stored_trace {
	struct pt_info info;
	uint64_t config; /* of its event */
	VEC(struct stored_piece) pieces;
};

/* Bytes that are to take the place of those in the file. */
struct trace_edit {
	uint64_t position;
	uint8_t bytes[8], size;
};

struct correlation {
	VEC(struct tsc_offset) measured; /* those that were not given, in the order of the buffers */
	VEC(struct trace_edit) edits;	 /* by position */
};

/*
 * Finds the edits that give every timestamp the host's time. It fails if they would be wrong, and still
 * tells what it has measured. The pieces are regrouped by buffer and lose their padding. Zero `out` first.
 */
MUST_CHECK struct wick_error *correlation_find(struct stored_trace *trace,
					       const struct correlation_options *options,
					       const struct notifier *notifier, struct correlation *out);
void correlation_release(struct correlation *correlation);
