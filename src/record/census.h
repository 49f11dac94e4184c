/*
 * Records for what was there before the recording began: the kernel's code, and the names and mappings of
 * the threads. The kernel itself reports only what changes.
 */
#pragma once

#include "record/plan.h"

MUST_CHECK struct wick_error *census_take(const struct kernel *kernel, const struct plan *plan,
					  const struct notifier *notifier, struct text *records);
