/*
 * Records for what was there before the recording began: the kernel's code, and the names and mappings of
 * the threads. The kernel itself reports only what changes.
 */
#pragma once

#include "perfdata/header.h"
#include "record/plan.h"

MUST_CHECK struct wick_error *census_take(const struct record_options *options, const struct plan *plan,
					  struct text *records);
/* The same at the end of a file, where every record gets the `time`, as `first` event's records hold it. */
MUST_CHECK struct wick_error *census_retake(const struct record_options *options, const struct plan *plan,
					    const struct event *first, uint64_t time, struct text *records);
/* For a later file: appends the records that rewriter_cut gave, and what those do not restate. */
MUST_CHECK struct wick_error *census_carry(const struct record_options *options, const struct plan *plan,
					   const struct text *carried, struct text *records);
