/*
 * Records for what was there before the recording began: the kernel's code, and the names and mappings of
 * the threads. The kernel itself reports only what changes.
 */
#pragma once

#include "record/plan.h"

MUST_CHECK struct wick_error *census_take(const struct record_options *options, const struct plan *plan,
					  struct text *records);
