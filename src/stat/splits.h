/* Our groupings, and the numbers that recordings have for them. */
#pragma once

#include "perfdata/stat_records.h"
#include "stat/options.h"

static inline uint64_t split_of(enum grouping grouping)
{
	static const enum stat_split splits[] = {
		[BY_NOTHING] = SPLIT_BY_NOTHING, [BY_THREAD] = SPLIT_BY_THREAD,
		[BY_CPU] = SPLIT_BY_CPU,	 [BY_CORE] = SPLIT_BY_CORE,
		[BY_CACHE] = SPLIT_BY_CACHE,	 [BY_CLUSTER] = SPLIT_BY_CLUSTER,
		[BY_DIE] = SPLIT_BY_DIE,	 [BY_SOCKET] = SPLIT_BY_SOCKET,
		[BY_NODE] = SPLIT_BY_NODE,
	};
	return splits[grouping];
}

/* BY_NOTHING for a number that is not known. */
static inline enum grouping grouping_of(uint64_t split)
{
	enum grouping grouping = BY_NODE;
	while (grouping != BY_NOTHING && split_of(grouping) != split)
		grouping--;
	return grouping;
}
