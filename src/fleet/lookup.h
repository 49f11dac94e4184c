/* From the ids of stacks to their frames, binaries and names. */
#pragma once

#include "fleet/binaries.h"
#include "session/aggregate.h"

/* Zero it and set the first two fields. The aggregate must have its catalog. */
struct lookup {
	struct aggregate *aggregate;
	struct clickhouse *server;

	struct idmap stack_by_id; /* to index + 1 */
	struct interner frames;	  /* of struct fleet_frame */
	VEC(uint32_t) in_catalog; /* by the ids there */
	struct binary_table binaries;
	struct text comm;
	size_t found; /* stacks, and then frames */
};

/* Returns the index that the stack has in the aggregate, plus 1; or 0 when memory runs out. */
uint32_t lookup_want(struct lookup *lookup, uint64_t id);
/*
 * Fills in every stack that is wanted. They must be of these series, which are rows of one UInt64, and days.
 */
MUST_CHECK struct wick_error *lookup_finish(struct lookup *lookup, const struct text *series,
					    uint16_t first_date, uint16_t last_date);
void lookup_release(struct lookup *lookup);

/* For rows that should be there and are not, which may pass. */
MUST_CHECK struct wick_error *fleet_lacks(struct clickhouse *server, const char *what, uint64_t found,
					  uint64_t expected);
