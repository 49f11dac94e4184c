/* Threads whose names differ only in a number would each get a sliver of a graph, and none could be read. */
#pragma once

#include "tally/tally.h"

/* A zeroed one knows of no family. */
struct name_families {
	struct idmap by_name; /* to the id of a family's name */
	VEC(uint32_t) sizes;  /* by that id */
};

/* Of the commands that have samples of the event. Their names are kept in `names`. False when memory runs
 * out. */
MUST_CHECK bool name_families_find(struct name_families *families, const struct tally *tally,
				   const struct event *event, struct interner *names);
void name_families_release(struct name_families *families);

/* "worker-*" for one of many such commands of the tally's, and else the name itself. */
const char *name_families_fold(const struct name_families *families, const struct interner *names,
			       const char *name);
