/* Picks among a recording's events, for the views that take --event. */
#pragma once

#include "session/session.h"

/* "cycles" also names "cycles:u" and "cycles/period=1000/". NULL names every event. */
bool event_is_called(const struct event *event, const char *name);
/* How good a profile the event makes with so many samples. 0 without any. */
uint64_t event_merit(const struct event *event, uint64_t samples);
/* Before the start: the kinds of core count as one, unless the name is that of one kind. */
MUST_CHECK struct wick_error *event_choice_merge_cores(struct session *session, const char *name);
/* The end of a notice that one event is shown: empty, unless --wall would show more. */
const char *event_choice_wall_hint(const struct session *session);
