/*
 * Turns a recording's Intel PT trace into samples, in time order with its other records. It is first given
 * all pieces and all records, and then the records again as they take effect. For one thread at a time; it
 * decodes on threads of its own.
 */
#pragma once

#include "base/diagnosis.h"
#include "base/parse.h"
#include "model/machine.h"
#include "pt/itrace.h"
#include "pt/outlet.h"

struct pt_decoder;

/* Adds the events that it makes samples of to the header, which it borrows. `info` is an AUXTRACE_INFO. */
MUST_CHECK struct wick_error *pt_decoder_new(struct header *header, const struct record *info,
					     const struct itrace_options *options, struct pt_decoder **out);
void pt_decoder_free(struct pt_decoder *decoder);

/* With `is_mapped` the bytes are in a mapped file and are borrowed; else they are copied. */
void pt_decoder_add_piece(struct pt_decoder *decoder, const struct aux_piece *piece, struct cursor bytes,
			  bool is_mapped);

/* The machine has had no record yet. It is not borrowed, but its search is. */
MUST_CHECK struct wick_error *pt_decoder_prepare(struct pt_decoder *decoder, const struct machine *machine);
/* The first pass over the records. `event` may be NULL. */
void pt_decoder_foresee(struct pt_decoder *decoder, const struct event *event, const struct record *record);
/* The host's kernel if it switches threads in the trace, or NULL. Only after the first pass. */
struct module *pt_decoder_switching_kernel(const struct pt_decoder *decoder);

/* What need not be decoded. */
struct trace_scope {
	const struct number_list *cpus; /* all if it is empty */
	uint64_t from, until;		/* times; 0 for no limit */
};

/* `switch_site` is where that kernel switches; its module is NULL if that is not known. */
MUST_CHECK struct wick_error *pt_decoder_start(struct pt_decoder *decoder, const struct trace_outlet *outlet,
					       struct site switch_site, struct trace_scope scope);
/* The second pass: makes the samples that precede a record, which is about to take effect. */
void pt_decoder_advance(struct pt_decoder *decoder, const struct event *event, const struct record *record);
/* Makes the rest, and ends its threads. */
void pt_decoder_finish(struct pt_decoder *decoder);

/* These are for afterwards. `name` is the recording's. The error is for a damaged trace. */
MUST_CHECK struct wick_error *pt_decoder_damage(const struct pt_decoder *decoder, const char *name);
/* What follows from the options is told at once, and where the trace could not be followed is a symptom. */
void pt_decoder_tell(struct pt_decoder *decoder, const char *name, const struct notifier *notifier,
		     struct diagnosis *diagnosis);
