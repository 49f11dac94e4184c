/* What a copy that repairs a recording does beside copying. */
#pragma once

#include "inject/inject.h"
#include "inject/undecoded.h"

/* Gives `header`, a copy of the source's, what perf needs and the source has lost. */
MUST_CHECK struct wick_error *repair_complete_header(const struct inject_options *options,
						     const struct undecoded *source, struct header *header);
/* After the last record: what was stepped over is counted as lost, so that readers of the copy tell of it. */
MUST_CHECK struct wick_error *repair_note_gaps(const struct undecoded *source, struct rewriter *rewriter);
/* Tells what was wrong, and what the copy holds. It takes over the damage, which may be NULL. */
void repair_tell(const struct inject_options *options, const struct undecoded *source,
		 const struct rewrite_totals *totals, struct wick_error *damage);
