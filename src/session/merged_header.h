/* The events of several recordings as one list, in which those that count the same thing are one. */
#pragma once

#include "perfdata/header.h"

/* For one recording: by the index of each of its events, the merged one that it counts as. */
struct event_map {
	struct event **items;
	size_t len, cap;
};

/*
 * Adds an event of the recording that `map` belongs to. A merged event has the sample fields that all of
 * its members have, and call chains if any has.
 */
MUST_CHECK struct wick_error *merged_header_add(struct header *merged, struct event_map *map,
						const struct event *event);
