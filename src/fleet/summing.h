/* Has the server add up the samples of a selection's pushes, by run, event and stack. */
#pragma once

#include "fleet/lookup.h"
#include "fleet/runs.h"

struct fleet_side {
	const struct fleet_selection *selection;
	struct roll roll;
	struct fleet_runs runs;
};

/*
 * Adds a summary for each run to the lookup's aggregate, and tells the lookup which stacks are wanted. With
 * `is_scaled`, periods are for one minute of one host.
 */
MUST_CHECK struct wick_error *fleet_sum_side(const struct fleet_side *side, bool is_scaled,
					     struct lookup *lookup);
