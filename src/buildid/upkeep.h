/* What buildid-cache does to a store. */
#pragma once

#include "base/file.h"
#include "session/session.h"

struct upkeep {
	const char *store;
	struct notifier notifier;
	struct notifier details; /* hears of each entry that is added or removed */
};

/* Each takes the path of a binary. What is to be removed need not be in the store. */
typedef struct wick_error *upkeep_action(const struct upkeep *upkeep, const char *path);

/* Stores the binary and its separate debug file. */
MUST_CHECK upkeep_action upkeep_add;
/* The same, in place of whatever the store has under that ID. */
MUST_CHECK upkeep_action upkeep_update;
/* Removes the build that is at the path now. */
MUST_CHECK upkeep_action upkeep_remove;
/* Removes every build that was stored under the path. */
MUST_CHECK upkeep_action upkeep_purge;
MUST_CHECK struct wick_error *upkeep_purge_all(const struct upkeep *upkeep);

/* Appends a line for each entry whose original is still in place, as perf does, or else for all. */
MUST_CHECK struct wick_error *upkeep_list(const struct upkeep *upkeep, const struct kernel *kernel, bool all,
					  struct text *out);
/* Appends a line for each binary of the recording that the store lacks. */
MUST_CHECK struct wick_error *upkeep_list_missing(const struct upkeep *upkeep, struct session *session,
						  struct text *out);
