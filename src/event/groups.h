/* Putting events in groups that the kernel can count. */
#pragma once

#include "event/lookup.h"

/* Moves the drafts to the end of `specs`. A group that spans PMUs becomes one group for each. */
MUST_CHECK struct wick_error *groups_form(struct lookup *lookup, struct event_specs *specs);
