/* The groups that a recording says its events were in. */
#pragma once

#include "perfdata/header.h"

/* Events that were counted together. They follow one another, and the first is the leader. */
struct event_group {
	const char *name; /* as recorded, so not printable; empty if it has none */
	uint32_t first, count;
};

struct group_walk {
	const struct header *header;
	struct cursor rest;
	uint32_t left;
	struct event_group latest;
};

struct group_walk group_walk_over(const struct header *header);
/* Events must be asked about in their order. One that is in no group makes one by itself. */
struct event_group group_walk_to(struct group_walk *walk, const struct event *event);
/* "name{a,b}", or "a" for a group of one. */
void event_group_add_text(const struct header *header, struct event_group group, struct text *out);
