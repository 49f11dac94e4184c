/* On a machine with several kinds of core, one event is recorded once for each kind. */
#pragma once

#include "model/catalog.h"
#include "session/merged_header.h"

/* The length of the "cpu_core/" that an event's name starts with, or 0 if it names no kind of core. */
size_t hybrid_prefix_length(const struct header *header, const struct event *event);
/* The first event that counts the same on another kind of core and whose samples are laid out alike. */
struct event *hybrid_partner(const struct header *header, const struct event *event);
/*
 * Sets `leads`, by the index of each event, to the first of its partners and itself. That one loses its
 * kind of core from its name, which the catalog then holds. It stays empty if no event has a partner.
 * Returns false when memory runs out.
 */
MUST_CHECK bool hybrid_merge(const struct header *header, struct catalog *catalog, struct event_map *leads);
