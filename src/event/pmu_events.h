/* Events that are spelt out for a PMU, and the names that PMUs and the kernel have for them. */
#pragma once

#include "event/lookup.h"

/* Whether the text is the like of r1a8 or r0x1a8. */
bool raw_event_parse(const char *text, uint64_t *config);

/* These add nothing if the phrase's head names no PMU, or no event. */
MUST_CHECK struct wick_error *pmu_events_add_by_pmu(struct lookup *lookup, const struct phrase *phrase);
MUST_CHECK struct wick_error *pmu_events_add_by_name(struct lookup *lookup, const struct phrase *phrase);

/* Adds an event on one PMU. `event` is its name there, or is absent if the terms say it all. */
MUST_CHECK struct wick_error *pmu_events_add(struct lookup *lookup, const struct phrase *phrase,
					     struct pmu *pmu, struct word event);
