/* An address space: which module lies where. Forked processes share one until either changes it. */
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

struct space {
	VEC(struct mapping) mappings; /* sorted, and none overlaps another */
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
