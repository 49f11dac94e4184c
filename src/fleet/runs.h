/*
 * Deals a selection's pushes out to runs, whose spread tells a change from noise: by host, or where there are
 * too few hosts, by push.
 */
#pragma once

#include "fleet/roll.h"

enum {
	MOST_FLEET_RUNS = 10
};

/* Zero it. */
struct fleet_runs {
	size_t count, hosts, pushes;
	bool are_of_hosts;
	VEC(uint8_t) by_part; /* as in the roll */
};

/* Makes at least one run, and at most `most`. False when memory runs out. */
MUST_CHECK bool fleet_runs_deal(struct fleet_runs *runs, const struct roll *roll, size_t most);
void fleet_runs_release(struct fleet_runs *runs);
