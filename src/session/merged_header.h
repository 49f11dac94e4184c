/* The events of several recordings as one list, in which those that count the same thing are one. */
#pragma once

#include "base/interner.h"
#include "perfdata/header.h"

/* For one recording: by the index of each of its events, the merged one that it counts as. */
struct event_map {
	struct event **items;
	size_t len, cap;

	/* The merged events, in queues by their names and by what they count. */
	VEC(struct candidate) candidates; /* by their index */
	struct interner keys;
	VEC(struct candidate_queue) queues; /* by the key's id */
};

void event_map_release(struct event_map *map);
/* Whether one of the recording's events counts as this merged one. */
bool event_map_has(const struct event_map *map, const struct event *merged);

/*
 * Adds an event of the recording that `map` belongs to. A merged event has the sample fields that all of
 * its members have, and call chains if any has.
 */
MUST_CHECK struct wick_error *merged_header_add(struct header *merged, struct event_map *map,
						const struct event *event);
