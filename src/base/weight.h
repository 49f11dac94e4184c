/* What some samples add up to. */
#pragma once

#include "base/macros.h"

struct weight {
	uint64_t period, count;
};

static ALWAYS_INLINE void weight_add(struct weight *sum, struct weight more)
{
	sum->period += more.period;
	sum->count += more.count;
}
