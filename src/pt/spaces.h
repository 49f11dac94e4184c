/*
 * Which code each process had mapped at any time of a recording. It is built in the order of time, sealed,
 * and then only read, by any thread. A zeroed history is empty.
 */
#pragma once

#include "model/space.h"

/* A process from one fork or exec to the next. */
struct space_era {
	uint64_t born;
	const struct space_era *earlier, *parent; /* of the same pid; that which it was forked from */
	VEC(struct timed_mapping) mappings;	  /* by address, once sealed */
	VEC(uint64_t) changes;			  /* their times, in order */
};

struct space_history {
	struct idmap latest; /* by process, to index + 1 */
	VEC(struct space_era *) eras;
};

/* A process is its process_key. These four return false when memory runs out. */
MUST_CHECK bool space_history_map(struct space_history *history, uint64_t process, uint64_t time,
				  const struct mapping *mapping);
MUST_CHECK bool space_history_exec(struct space_history *history, uint64_t process, uint64_t time);
MUST_CHECK bool space_history_fork(struct space_history *history, uint64_t process, uint64_t parent,
				   uint64_t time);
MUST_CHECK bool space_history_seal(struct space_history *history);
void space_history_release(struct space_history *history);

/* NULL if nothing is known of the process then. Lowers *until to when its mappings next change. */
const struct space_era *space_history_at(const struct space_history *history, uint64_t process, uint64_t time,
					 uint64_t *until);
/* The part around an address that nothing had replaced by then. Its module is NULL if there is none. */
struct mapping space_era_find(const struct space_era *era, uint64_t time, uint64_t address);
