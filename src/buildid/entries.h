/* Listing and removing the entries of a store. A store that does not exist is empty. */
#pragma once

#include "base/build_id.h"
#include "base/error.h"

struct id_list {
	struct build_id *items;
	size_t len, cap;
};

/* These append IDs in order: all that have a link, or all that are stored under a binary's name. */
MUST_CHECK struct wick_error *entries_list(const char *store, struct id_list *ids);
MUST_CHECK struct wick_error *entries_of_name(const char *store, const char *name, struct id_list *ids);

/* Removes an entry, its link if that leads to it, and the folders that this leaves empty. */
MUST_CHECK struct wick_error *entry_remove(const char *store, const char *name, const struct build_id *id);
