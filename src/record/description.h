/*
 * The header of a new recording: its events, and the sections that describe them, the computer and the run.
 */
#pragma once

#include "perfdata/header.h"
#include "record/plan.h"

/* Fills a zeroed header, for the records as the kernel writes them. */
MUST_CHECK struct wick_error *description_make(struct header *header, const struct record_options *options,
					       const struct plan *plan, const struct event_set *set);
