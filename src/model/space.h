/*
 * An address space: which module lies where. A large one is a B-tree of smaller ones. Forked processes share
 * theirs, and a change copies only the parts that lead to it.
 */
#pragma once

#include "model/catalog.h"

struct mapping {
	uint64_t start, size;
	uint64_t bias; /* an address plus this is the offset in the module */
	struct module *module;
	bool is_code;
	/* These are only for showing. */
	bool is_shared;
	uint8_t protection;
	uint64_t inode;
};

struct space_part {
	uint64_t start; /* of its first mapping */
	struct space *space;
};

/* It has either mappings or parts; space_each goes through both kinds. */
struct space {
	VEC(struct mapping) mappings; /* sorted, and none overlaps another */
	VEC(struct space_part) parts; /* likewise */
	struct mapping recent;	      /* a copy of the one found last, or empty */
	uint32_t users;
};

/* NULL is the empty space everywhere. */
struct space *space_share(struct space *space);
void space_unshare(struct space *space);
/* Replaces whatever the mapping covers, in a copy if the space is shared. False when memory runs out. */
MUST_CHECK bool space_map(struct space **space, struct mapping mapping);

const struct mapping *space_search(struct space *space, uint64_t address);
/* The same without a trace of it, so that another thread may do it while it has a share of the space. */
const struct mapping *space_peek(const struct space *space, uint64_t address);

/* The first mapping that starts at the address or later, or NULL. */
const struct mapping *space_first_from(const struct space *space, uint64_t address);
/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is being declared */
#define space_each(item, space)                                                                              \
	for (const struct mapping *item = space_first_from(space, 0); item;                                  \
	     item = space_first_from(space, item->start + 1))
/* NOLINTEND(bugprone-macro-parentheses) */
/* About how many mappings are copied when the space changes while it is shared. */
size_t space_cost_of_copy(const struct space *space);

/* The mapping that holds an offset of a binary, or NULL. It lives until the space changes. */
const struct mapping *space_find_by_id(const struct space *space, const struct build_id *id, uint64_t offset);

/* The mapping around the address, or NULL. It lives until the next call for this space. */
static ALWAYS_INLINE const struct mapping *space_find(struct space *space, uint64_t address)
{
	if (UNLIKELY(!space))
		return NULL;
	return LIKELY(address - space->recent.start < space->recent.size) ? &space->recent
									  : space_search(space, address);
}
