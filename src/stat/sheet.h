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

void sheet_add(const struct sheet *sheet, struct text *out);
