/* Every sample as text, in time order, as `perf script` prints it. */
#pragma once

#include "base/file.h"
#include "session/session.h"
#include "view/script_fields.h"

struct script_options {
	struct script_fields fields;
	bool keeps_deferred_apart;
	bool hides_chains, nanoseconds;
};

/* Takes a session that is open and not yet started. */
MUST_CHECK struct wick_error *script_print(struct session *session, const struct script_options *options,
					   struct sink *sink);
