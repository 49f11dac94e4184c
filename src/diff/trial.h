/*
 * Tells change from noise, given some runs from before a change and some from after it. An item is
 * whatever has a cost in each run: a row of a table, a box of a graph. docs/comparing.md has the method.
 */
#pragma once

#include "base/text.h"
#include "tally/weighted_keys.h"

enum side {
	BEFORE,
	AFTER,
	SIDES
};

struct run {
	enum side side;
	double pace; /* what the steady items cost in this run, against their means */
};

/* What an item cost in a run. Where there is no reading, it cost nothing. */
struct reading {
	uint32_t item, run;
	struct weight weight;
};

struct readings {
	struct reading *items;
	size_t len, cap;
};

/* Zero it, add the runs, and find the pace. */
struct trial {
	VEC(struct run) runs;
	uint32_t run_counts[SIDES];
	struct weight totals[SIDES]; /* of the readings */
	double grain;	 /* if not 0: a sample that costs more was measured, as a wait is, and not drawn by
			    chance */
	double shift;	 /* of the steady items, from one side to the other: 0.1 is a tenth more */
	bool is_shifted; /* that is more than the runs of one side differ by */
	VEC(double) pull_by_item; /* how much of a run's pace is due to each unit of the item's cost */
};

struct sums {
	double plain, squares;
};

/* All the readings of one item, added up. A zeroed series is empty. */
struct series {
	struct sums raw[SIDES], paced[SIDES];
	uint64_t samples[SIDES];
};

enum verdict {
	WITHIN_NOISE,
	CHANGED_WITH_THE_REST, /* only in a shifted trial */
	CHANGED,
};

/* The standard errors of a difference between the sides' means. */
struct doubt {
	double between_runs, freedom; /* from the runs' own spread */
	double of_sampling;
	double of_ratio, ratio_freedom; /* of the logarithm of their ratio; 0 where that does not count */
};

struct change {
	enum verdict verdict;
	double net;	    /* 0.1 is a tenth more; infinite if the item is new */
	struct doubt doubt; /* in the same unit */
	double chance;	    /* of a false alarm */
};

MUST_CHECK bool trial_add_run(struct trial *trial, enum side side);
/* The items must not overlap, and each may have one reading in a run. False when memory runs out. */
MUST_CHECK bool trial_find_pace(struct trial *trial, const struct readings *readings);
void trial_release(struct trial *trial);

/* It takes a run on each side, and a second on one of them. */
static inline bool trial_can_judge(const struct trial *trial)
{
	return trial->run_counts[BEFORE] && trial->run_counts[AFTER] && trial->runs.len > SIDES;
}

/* Give item 0 for any item but those that the pace was found from, whose numbers start at 1. */
void series_add(struct series *series, const struct trial *trial, const struct reading *reading);
/* Of the cost in a run. The spread is the standard deviation over the mean. */
double series_mean(const struct series *series, const struct trial *trial, enum side side);
double series_spread(const struct series *series, const struct trial *trial, enum side side);
/* From one mean to the other, as in struct change. */
double series_change(const struct series *series, const struct trial *trial);

/* In all runs together. */
static inline double series_cost(const struct series *series)
{
	return series->raw[BEFORE].plain + series->raw[AFTER].plain;
}

/*
 * Nothing is beyond noise in a trial that cannot judge. Each item gets a part of the chance of a false alarm.
 * The parts of all items that are judged must not add up to more than 1, and must not depend on how the items
 * changed.
 */
struct change trial_judge(const struct trial *trial, const struct series *series, double part);
struct change trial_judge_total(const struct trial *trial, const struct series *series);
/* Whether there is a shift, and one small enough to be the machine's doing. */
bool trial_may_blame_machine(const struct trial *trial);
/* Adds a sentence on what the shift means for the items, or nothing if it is too small to matter. */
void trial_add_shift(const struct trial *trial, struct text *out);
/* The largest net change that would have passed for noise. */
double change_margin(const struct change *change);
