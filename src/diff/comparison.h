/* A tally of recordings that are to be held against each other, and what makes that unsound. */
#pragma once

#include "diff/moves.h"

struct comparison_options {
	size_t baselines; /* how many of the session's recordings come from before the change */
	/*
	 * The recordings of a side are runs of the same thing. Otherwise each stands alone, as in perf,
	 * and neither are copies left out nor renamed programs matched.
	 */
	bool of_runs;
};

/* A zeroed comparison is empty. */
struct comparison {
	struct comparison_options options;
	struct tally tally;
	VEC(bool) is_copy; /* by recording: of an earlier one on its side */
	struct renames binaries, commands;
	struct moves moves;
};

/* Like tally_collect. It is an error if no event can be compared; lesser doubts become notices. */
MUST_CHECK struct wick_error *comparison_collect(struct comparison *comparison, struct session *session,
						 struct comparison_options options,
						 struct tally_options needs);
void comparison_release(struct comparison *comparison);

/* Whether the recording counts, and was made with the event. It may have no samples of it. */
bool comparison_has_event(const struct comparison *comparison, size_t recording, const struct event *event);
/* Whether both sides were made with the event, and either has samples of it. */
bool comparison_shares_event(const struct comparison *comparison, const struct event *event);

static inline enum side comparison_side(const struct comparison *comparison, size_t recording)
{
	return recording < comparison->options.baselines ? BEFORE : AFTER;
}
