/*
 * The build IDs that a recording lists by path, for the mappings that carry none. In a pipe an ID follows
 * its mappings, so the modules that lack one wait here. Zeroed listings are empty.
 */
#pragma once

#include "model/catalog.h"
#include "model/witness.h"

struct waiting_module {
	struct module *module;
	struct encounter encounter; /* its first mapping */
	uint32_t earlier;	    /* the one before it with the same path, as an index + 1 */
};

struct listing_entry {
	struct build_id build_id;
	uint32_t waiting; /* the latest, as an index + 1 */
};

struct listings {
	struct interner paths;
	VEC(struct listing_entry) by_path;
	VEC(struct waiting_module) waiting;
	struct idmap by_inode; /* a path and an inode, to the first of those, as an index + 1 */
};

void listings_release(struct listings *listings);
/* Empty if there is none. */
struct build_id listings_find(const struct listings *listings, const char *path);

/* These return false when memory runs out. */
MUST_CHECK bool listings_add(struct listings *listings, const char *path, const struct build_id *id);
MUST_CHECK bool listings_copy_ids(struct listings *listings, const struct listings *from);
MUST_CHECK bool listings_add_waiting(struct listings *listings, const char *path, struct module *module,
				     const struct encounter *encounter);

/*
 * Takes one of the modules that wait for the ID of this path, or returns NULL. It lives until one is added.
 */
const struct waiting_module *listings_take_waiting(struct listings *listings, const char *path);
