/*
 * Chooses the events that carry the side-band records. The first event does, unless it would miss some;
 * then an event that takes no samples is added for them.
 */
#pragma once

#include "record/plan.h"

/* Gives each event its role, before the attrs are chosen. */
MUST_CHECK struct wick_error *trackers_appoint(struct plan *plan, const struct record_options *options);
/* Afterwards, asks them for what the other events need. */
void trackers_complete(struct plan *plan, const struct record_options *options);

/* Such an event runs from the start to the end, whenever the others do. */
static inline bool is_pure_tracker(const struct plan *plan, size_t event)
{
	return plan->roles.items[event].tracks && attr_is_dummy(&plan->events.items[event].attr) &&
	       !plan->events.items[event].members;
}
