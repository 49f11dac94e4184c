/* `annotate --stdio`: each sampled function's source and instructions, in perf's layout. */
#pragma once

#include "annotate/listing.h"
#include "base/file.h"

struct annotation_options {
	const char *symbol; /* or NULL for all */
	struct source_paths paths;
	double percent_limit;
	enum choice groups;
	bool is_global, counts_hits; /* what a percentage is of */
	bool shows_counts, shows_periods, shows_bytes, shows_lines, has_colours;
	bool hides_source, is_intel_syntax;
	bool skips_missing, tells_all;
};

/* Whether the user means this function by `symbol`. That may lack the parameters, and the type returned. */
bool annotation_is_meant(const char *symbol, const char *name);

/* Starts and concludes the session, and finishes the sink. */
MUST_CHECK struct wick_error *annotation_print(struct session *session,
					       const struct annotation_options *options, struct sink *sink);
