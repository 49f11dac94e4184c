/*
 * Reads a fleet. The server adds the samples up, and each distinct stack, frame and binary comes back once.
 */
#pragma once

#include "fleet/clickhouse.h"
#include "fleet/selection.h"
#include "session/aggregate.h"

struct fetch_request {
	const struct fleet_selection *selection;
	/*
	 * NULL, or what that is to be compared with. Each side then comes as several runs, whose periods are
	 * scaled to one minute of one host.
	 */
	const struct fleet_selection *baseline;
};

/* Fills a zeroed aggregate. So many of its summaries, the first ones, are `baselines`. */
MUST_CHECK struct wick_error *fleet_fetch(struct clickhouse *server, struct fetch_request request,
					  struct aggregate *aggregate, size_t *baselines);
