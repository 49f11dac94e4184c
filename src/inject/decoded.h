/* The records of a recording whose hardware trace is replaced by the samples that are made of it. */
#pragma once

#include "inject/guest_ids.h"
#include "inject/inject.h"
#include "rewrite/rewriter.h"
#include "session/session.h"

/* It must not move. A zeroed one can be released. */
struct decoded {
	const struct inject_options *options;
	const char *path;
	struct session_options reading;
	struct session *session; /* its header has the events that are made, until decoded_copy is called */
	struct spare_ids spare_ids;
};

MUST_CHECK struct wick_error *decoded_open(struct decoded *decoded, const struct inject_options *options);
/* Makes a copy of the session's header that of the new records. */
MUST_CHECK struct wick_error *decoded_adapt_header(struct decoded *decoded, struct header *copy);
/* Gives the rewriter every record. What was wrong with the input is left in *damage. */
MUST_CHECK struct wick_error *decoded_copy(struct decoded *decoded, struct rewriter *rewriter,
					   struct writer *writer, struct wick_error **damage);
void decoded_release(struct decoded *decoded);
