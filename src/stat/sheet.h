/* One printing of the counts: of an interval, or of whole runs. */
#pragma once

#include "stat/ledger.h"

struct run_times {
	struct spread elapsed; /* in seconds */
	VEC(double) each;      /* only if they are to be listed */
	bool has_usage;
	struct rusage usage;
};

struct sheet {
	const struct stat_options *options;
	const struct agenda *agenda;
	const struct ledger *ledger;
	bool has_heading;
	const struct run_times *times; /* NULL for an interval */
	uint64_t time;		       /* of an interval's end, in ns since the start */
};

/* Whether the sheet that follows so many intervals repeats the heading. */
static inline bool sheet_heading_is_due(const struct stat_layout *layout, uint64_t intervals)
{
	const uint64_t intervals_per_heading = 26;
	return layout->clears_screen ||
	       (layout->separator ? intervals : intervals % intervals_per_heading) == 0;
}

void sheet_add(const struct sheet *sheet, struct text *out);
