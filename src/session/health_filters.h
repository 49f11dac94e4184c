/* Names in filters that just miss what the recording has. */
#pragma once

#include "session/session.h"

/* For a finished session. A name that is like nothing there passes in silence, as it does in perf. */
void health_tell_near_misses(struct session *session);
