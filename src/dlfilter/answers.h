/* The functions that a plug-in can call, and the context that it passes to them. */
#pragma once

#include "binary/x86.h"
#include "dlfilter/fields.h"
#include "session/session.h"

/* Zero it, and set the first two fields, which are borrowed. */
struct answers {
	char **arguments;
	int argument_count;
	struct session *session;
	VEC(uint16_t) machines; /* each recording's ELF machine */

	/* These are NULL except while a filter runs. */
	const struct batch *batch;
	const struct sample *sample;

	struct sample_fields fields;
	struct perf_dlfilter_al at_ip, at_addr; /* their size is 0 until they are asked for */
	union {
		struct event_attr ours;
		struct perf_event_attr theirs;
	} attr;
	struct x86 *x86;
	struct wick_error *failure;
};

extern const struct perf_dlfilter_fns answer_functions;

/* From a screen's start. */
MUST_CHECK struct wick_error *answers_prepare(struct answers *answers, struct session *session);
/* Makes the functions answer for a sample, and fills in `fields`. */
MUST_CHECK struct wick_error *answers_begin(struct answers *answers, const struct batch *batch,
					    const struct sample *sample);
/* Returns what went wrong in answering, which the plug-in has seen only as a missing answer. */
MUST_CHECK struct wick_error *answers_end(struct answers *answers);
void answers_release(struct answers *answers);
