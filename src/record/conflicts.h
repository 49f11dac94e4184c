/* Refuses wishes that cannot all be met, and says why. */
#pragma once

#include "record/plan.h"

MUST_CHECK struct wick_error *conflicts_in_options(const struct record_options *options);
/* Once the attrs are chosen. */
MUST_CHECK struct wick_error *conflicts_in_plan(const struct plan *plan,
						const struct record_options *options);
