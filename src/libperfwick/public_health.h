/* The health of a recording, as programs see it. */
#pragma once

#include <perfwick/common.h>

#include "session/health.h"

static inline struct wick_health public_health(const struct health *health)
{
	return (struct wick_health){
		.size = sizeof(struct wick_health),
		.samples = health->samples,
		.lost_samples = health_lost(health) + health->orphans,
		.throttles = health->throttles,
		.cut_stacks = health->stacks[STACK_CUT] + health->stacks[STACK_UNREAD] +
			      health->stacks[STACK_GAP] + health->stacks[STACK_SWITCHED] +
			      health->stacks[STACK_TOO_LONG] + health->stacks[STACK_CAPPED] +
			      health->shortened + health->unpaired,
		.broken_stacks = health->stacks[STACK_STUCK] + health->stacks[STACK_FOREIGN],
	};
}
