/* Makes a fleet's tables, or completes them. Running it again is harmless. */
#pragma once

#include "fleet/clickhouse.h"

enum {
	USUAL_RETENTION_DAYS = 30
};

struct init_options {
	const char *cluster;	 /* or NULL */
	uint32_t retention_days; /* 0 leaves it as it is */
};

/* Several servers are those of a cluster that cannot pass statements on by itself. */
MUST_CHECK struct wick_error *fleet_init(struct clickhouse *servers, size_t count,
					 const struct init_options *options);
