/*
 * Chooses the events that carry the side-band records. The first event does, unless it would miss some;
 * then an event that takes no samples is added for them. Another is added for changes to the kernel's
 * code, where that is traced or copied.
 */
#pragma once

#include "record/plan.h"

/* Gives each event its role, before the attrs are chosen. */
MUST_CHECK struct wick_error *trackers_appoint(struct plan *plan, const struct record_options *options);
/* Afterwards, asks them for what the other events need. */
void trackers_complete(struct plan *plan, const struct record_options *options);
/*
 * Takes the one for the kernel's code out again, unless a trial shows that this kernel and user can have it.
 */
void trackers_try_kernel_watcher(struct plan *plan, const struct record_options *options);

/* Such an event runs from the start to the end, whenever the others do. */
static inline bool is_pure_tracker(const struct plan *plan, size_t event)
{
	const struct role *role = &plan->roles.items[event];
	return (role->tracks || role->is_implied) && attr_is_dummy(&plan->events.items[event].attr) &&
	       !plan->events.items[event].members;
}
