/* For views that read no more than the headers. */
#pragma once

#include "session/session.h"

/* Fails if a recording is incomplete. Of a stream, that cannot be told without waiting for its end. */
MUST_CHECK struct wick_error *session_check_whole(const struct session *session);
