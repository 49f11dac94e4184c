/*
 * The events that samples of a trace are counted under. They have the attrs, ids and names that perf gives.
 */
#pragma once

#include "pt/setup.h"

/* Each is NULL if it is not wanted. */
struct synth_events {
	const struct event *branches, *instructions, *cycles, *transactions;
	const struct event *by_config[SYNTH_INTERRUPT_FLAG + 1];
	const struct event *first_pebs; /* one of the recording's own */
	bool has_more_pebs;
};

/* Adds them to the header, which is the setup's. */
MUST_CHECK struct wick_error *synth_events_add(struct synth_events *events, const struct pt_setup *setup,
					       struct header *header);
