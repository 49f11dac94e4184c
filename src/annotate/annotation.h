/* `annotate --stdio`: each sampled function's source and instructions, in perf's layout. */
#pragma once

#include "annotate/listing.h"
#include "base/file.h"
#include "tally/tally.h"

struct annotation_options {
	const char *symbol; /* or NULL for all */
	struct source_paths paths;
	double percent_limit;
	enum choice groups;
	bool is_global, counts_hits; /* what a percentage is of */
	bool shows_counts, shows_periods, shows_bytes, shows_lines, has_colours;
	bool hides_source, is_intel_syntax;
	bool skips_missing, tells_all;
	bool children; /* a call counts the samples of what it calls */
};

/* How many frames of a stack may count for their functions. Of one function's, only the first does. */
static inline uint32_t annotation_reach(const struct annotation_options *options, const struct path *stack)
{
	return 1 + (options->children ? stack->depth : 0);
}

/* Where the samples were taken, and from 1 on their chain. */
static inline struct listing_hit annotation_hit(const struct tally *tally, uint32_t stack, uint32_t step,
						uint32_t column)
{
	const struct path *frames = tally_stack(tally, stack);
	return (struct listing_hit){ step ? frames->places[step - 1] : frames->leaf, column,
				     tally->stacks.weights.items[stack], step };
}

/* Starts and concludes the session, and finishes the sink. */
MUST_CHECK struct wick_error *annotation_print(struct session *session,
					       const struct annotation_options *options, struct sink *sink);
