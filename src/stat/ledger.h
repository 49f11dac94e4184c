/* Counts added up for each row and place, and averaged over runs. */
#pragma once

#include "stat/places.h"
#include "stat/rows.h"

/* A running mean and variance. A zeroed one has no values. */
struct spread {
	double count, mean, squares;
};

void spread_add(struct spread *spread, double value);
/* The standard error of the mean, as it is and as a percentage of the mean. */
double spread_error(const struct spread *spread);
double spread_percent(const struct spread *spread);

struct cell {
	struct spread value; /* scaled for time, but not to the unit */
	struct spread enabled, running;
	uint32_t meters;
};

/* Zero it and set the first two. */
struct ledger {
	const struct event_rows *rows;
	const struct places *places;
	VEC(struct cell) cells;
	struct spread duration; /* for which the meters were on, in ns */
};

/* A reading to count from. A zeroed one is the start. */
struct baseline {
	VEC(struct count) counts;
	uint64_t duration;
};

/* Adds what the meters have counted since the baseline as one more run, and moves the baseline up. */
MUST_CHECK struct wick_error *ledger_add(struct ledger *ledger, const struct meters *meters,
					 struct baseline *baseline, bool is_unscaled);
/* Only after ledger_add. */
const struct cell *ledger_cell(const struct ledger *ledger, size_t row, size_t place);
/* Empties it. It may be used again. */
void ledger_release(struct ledger *ledger);
void baseline_release(struct baseline *baseline);
