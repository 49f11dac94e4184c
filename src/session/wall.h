/* With --wall, the time that threads ran and the time that they waited are one event. */
#pragma once

#include "session/session.h"

#define WALL_EVENT "wall-clock"

/* Makes the events of waiting count as the first clock, and renames that. Each recording must have both. */
MUST_CHECK struct wick_error *wall_merge(struct session *session);
