/* Lets the events count and stops them: at the start, by the schedule, and on command. */
#pragma once

#include "record/coverage.h"
#include "record/plan.h"

/* Zero it and set the first three fields, which are borrowed. */
struct gate {
	const struct record_options *options;
	const struct plan *plan;
	const struct event_set *events;

	size_t turn;		      /* the schedule's next */
	bool stops_trace;	      /* a tracing event is not to be enabled by anyone else */
	struct wait_turns wait_turns; /* for the next pass to take; its owner releases them */
};

/* Enables what is to count from the start, and is not left to the command's exec. */
MUST_CHECK struct wick_error *gate_start(struct gate *gate);
/* For the events of a name, or with "" for all. Side-band records go on. An unknown name is a notice. */
MUST_CHECK struct wick_error *gate_set(struct gate *gate, const char *name, bool is_open);
/* Disables all, side-band records too. */
MUST_CHECK struct wick_error *gate_end(struct gate *gate);
/* Takes the turns that are due `elapsed` milliseconds after the start. */
MUST_CHECK struct wick_error *gate_follow(struct gate *gate, uint64_t elapsed);
/* When the next one is due, or UINT64_MAX. */
uint64_t gate_next_turn(const struct gate *gate);
/* Whether the schedule's last range has passed. */
bool gate_is_done(const struct gate *gate);
