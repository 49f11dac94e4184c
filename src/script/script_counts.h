/* What script prints for a recording of counts: a line for each counter in each round. */
#pragma once

#include "base/file.h"
#include "session/session.h"

/* Starts and finishes the session, and finishes the sink. */
MUST_CHECK struct wick_error *script_print_counts(struct session *session, struct sink *sink);
