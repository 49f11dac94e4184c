#include "diff/trial.h"

#include <math.h>

#include "diff/student.h"

/* The chance that a trial in which nothing changed marks any of its items, and that it marks its total. */
#define ITEMS_CHANCE 0.005
#define TOTAL_CHANCE 0.001
/* No chance that small comes with a lower t, which spares most items the distribution. */
#define LOWEST_LIMIT 2.8
/* Degrees of freedom enough to make the distribution the normal one. */
#define KNOWN_EXACTLY 1e4
/* A regular program is sampled more evenly than by chance, but whole counts that tie are no proof of that. */
#define LEAST_OF_POISSON 0.25
#define NOTABLE_SHIFT 0.02
/* A busy sibling thread and a lower clock together do not slow a machine by this factor. */
#define MACHINES_FACTOR 4.0
#define LOWEST_PACE 0.001
/* See ratio_of. With fewer runs or a wider spread, work that comes and goes would pass for a change. */
#define RATIO_LEAST_FACTOR 2.0
#define RATIO_LEAST_RUNS 5
#define RATIO_WIDEST_SPREAD 0.5
#define RATIO_FLOOR 0.01

bool trial_add_run(struct trial *trial, enum side side)
{
	trial->run_counts[side]++;
	return vec_push(&trial->runs, (struct run){ side, 1 });
}

void trial_release(struct trial *trial)
{
	vec_release(&trial->runs);
	vec_release(&trial->pull_by_item);
}

static void sums_add(struct sums *sums, double value)
{
	sums->plain += value;
	sums->squares += value * value;
}

/* An item that helped to find the pace is held against the others only, or it would excuse itself. */
static double pace_without(const struct trial *trial, const struct reading *reading)
{
	double pace = trial->runs.items[reading->run].pace;
	if (reading->item < trial->pull_by_item.len)
		pace -= trial->pull_by_item.items[reading->item] * (double)reading->weight.period;
	return MAX(pace, LOWEST_PACE);
}

void series_add(struct series *series, const struct trial *trial, const struct reading *reading)
{
	enum side side = trial->runs.items[reading->run].side;
	double cost = (double)reading->weight.period;
	sums_add(&series->raw[side], cost);
	sums_add(&series->paced[side], cost / pace_without(trial, reading));
	series->samples[side] += reading->weight.count;
}

/* The sum of the squared distances from the mean. */
static double scatter(struct sums sums, double runs)
{
	return fmax(sums.squares - sums.plain * sums.plain / runs, 0);
}

static double relative(double difference, double before)
{
	return difference != 0 ? difference / before : 0;
}

double series_mean(const struct series *series, const struct trial *trial, enum side side)
{
	return series->raw[side].plain / trial->run_counts[side];
}

double series_spread(const struct series *series, const struct trial *trial, enum side side)
{
	double runs = trial->run_counts[side];
	return runs > 1 ? relative(sqrt(scatter(series->raw[side], runs) / (runs - 1)),
				   series_mean(series, trial, side))
			: 0;
}

double series_change(const struct series *series, const struct trial *trial)
{
	double before = series_mean(series, trial, BEFORE);
	return relative(series_mean(series, trial, AFTER) - before, before);
}

/* What one of the item's samples stands for, or would have if it had any. */
static double cost_of_sample(const struct trial *trial, const struct series *series, const struct sums *sums,
			     enum side side)
{
	double cost = series->samples[side] ? sums[side].plain / (double)series->samples[side]
					    : relative((double)trial->totals[side].period,
						       (double)trial->totals[side].count);
	return trial->grain > 0 ? fmin(cost, trial->grain) : cost;
}

/*
 * Welch's error, but never below Student's, which is exact where nothing changed. That lets a side with few
 * runs borrow the other's degrees of freedom.
 */
static struct doubt doubt_of(const struct trial *trial, const struct series *series, const struct sums *sums)
{
	double all_runs = (double)trial->runs.len, mean = (sums[BEFORE].plain + sums[AFTER].plain) / all_runs;
	double sampling = 0, welch = 0, welch_scatter = 0, pooled = 0, inverse_runs = 0, most_runs = 0;
	for (enum side side = BEFORE; side < SIDES; side++) {
		double runs = trial->run_counts[side], freedom = MAX(runs - 1, 1);
		double poisson = mean * cost_of_sample(trial, series, sums, side);
		double variance = fmax(scatter(sums[side], runs) / freedom, LEAST_OF_POISSON * poisson);
		sampling += poisson / runs;
		welch += variance / runs;
		welch_scatter += variance / runs * variance / runs / freedom;
		pooled += variance * (runs - 1) / (all_runs - SIDES);
		inverse_runs += 1 / runs;
		most_runs = MAX(most_runs, runs);
	}
	return (struct doubt){ sqrt(fmax(welch, pooled * inverse_runs)),
			       fmax(relative(welch * welch, welch_scatter), most_runs - 1), sqrt(sampling) };
}

/*
 * Runs differ by a factor, and so the spread of the costlier side can hide even the loss of all its cost.
 * Returns the logarithm of the ratio of the means, with Welch's error of that; or 0 where it is no evidence.
 * Both means get a part of the larger added, since the other may be 0.
 */
static double ratio_of(const struct trial *trial, const struct sums *sums, struct doubt *doubt)
{
	double means[SIDES], welch = 0, welch_scatter = 0;
	for (enum side side = BEFORE; side < SIDES; side++)
		means[side] = sums[side].plain / trial->run_counts[side];
	double high = fmax(means[BEFORE], means[AFTER]), low = fmin(means[BEFORE], means[AFTER]),
	       added = RATIO_FLOOR * high;
	for (enum side side = BEFORE; side < SIDES; side++) {
		double runs = trial->run_counts[side];
		if (runs < RATIO_LEAST_RUNS)
			return 0;
		double spread = relative(sqrt(scatter(sums[side], runs) / (runs - 1)), means[side] + added);
		if (means[side] >= high && spread > RATIO_WIDEST_SPREAD)
			return 0;
		welch += spread * spread / runs;
		welch_scatter += pow(spread * spread / runs, 2) / (runs - 1);
	}
	doubt->of_ratio = sqrt(welch);
	doubt->ratio_freedom = relative(welch * welch, welch_scatter);
	return welch > 0 && high >= RATIO_LEAST_FACTOR * low ? log((high + added) / (low + added)) : 0;
}

static bool stands_out(double difference, double error, double freedom, double chance)
{
	double t = relative(fabs(difference), error);
	return t > LOWEST_LIMIT && student_tail(t, freedom) < chance;
}

/* A change must stand out from the runs' own spread, and from the noise of sampling in case they agree by
 * luck. */
static struct change test(const struct trial *trial, const struct series *series, const struct sums *sums,
			  double chance)
{
	if (!trial_can_judge(trial))
		return (struct change){ WITHIN_NOISE, series_change(series, trial) };
	double before = sums[BEFORE].plain / trial->run_counts[BEFORE];
	double difference = sums[AFTER].plain / trial->run_counts[AFTER] - before;
	struct doubt doubt = doubt_of(trial, series, sums);
	double ratio = ratio_of(trial, sums, &doubt);
	bool has_changed = (stands_out(difference, doubt.between_runs, doubt.freedom, chance) ||
			    stands_out(ratio, doubt.of_ratio, doubt.ratio_freedom, chance)) &&
			   stands_out(difference, doubt.of_sampling, KNOWN_EXACTLY, chance);
	doubt.between_runs = relative(doubt.between_runs, before);
	doubt.of_sampling = relative(doubt.of_sampling, before);
	return (struct change){ has_changed ? CHANGED : WITHIN_NOISE, relative(difference, before), doubt,
				chance };
}

bool trial_may_blame_machine(const struct trial *trial)
{
	return trial->is_shifted && fabs(log1p(trial->shift)) < log(MACHINES_FACTOR);
}

/*
 * A shift may be the machine's doing or the program's, and nothing in the runs tells which. So it is not
 * taken out: the pace then only tells the items that changed with the rest from those that went their own
 * way.
 */
struct change trial_judge(const struct trial *trial, const struct series *series, double part)
{
	struct change paced = test(trial, series, series->paced, part * ITEMS_CHANCE);
	if (!trial->is_shifted)
		return paced;
	struct change raw = test(trial, series, series->raw, part * ITEMS_CHANCE);
	if (raw.verdict && !paced.verdict && trial_may_blame_machine(trial))
		raw.verdict = CHANGED_WITH_THE_REST;
	return raw;
}

struct change trial_judge_total(const struct trial *trial, const struct series *series)
{
	return test(trial, series, series->raw, TOTAL_CHANCE);
}

void trial_add_shift(const struct trial *trial, struct text *out)
{
	if (trial->is_shifted)
		text_format(out, "Much of the code changed alike, by %+.1f%%%s.", 100 * trial->shift,
			    trial_may_blame_machine(trial) ? ", which the machine can cause too" : "");
	else if (fabs(trial->shift) >= NOTABLE_SHIFT)
		text_format(
			out,
			"The runs differ all over by %+.1f%%. A net change is measured against the other rows.",
			100 * trial->shift);
}

/* In the direction of the change. */
static double margin_by_ratio(const struct change *change)
{
	const struct doubt *doubt = &change->doubt;
	if (!(doubt->of_ratio > 0))
		return INFINITY;
	double limit = exp(doubt->of_ratio * student_limit(change->chance, doubt->ratio_freedom));
	double left = fmin((1 + RATIO_FLOOR) / limit - RATIO_FLOOR, 1 / RATIO_LEAST_FACTOR);
	return left <= 0 ? INFINITY : change->net < 0 ? 1 - left : 1 / left - 1;
}

double change_margin(const struct change *change)
{
	const struct doubt *doubt = &change->doubt;
	if (!(change->chance > 0))
		return INFINITY;
	return fmax(fmin(doubt->between_runs * student_limit(change->chance, doubt->freedom),
			 margin_by_ratio(change)),
		    doubt->of_sampling * student_limit(change->chance, KNOWN_EXACTLY));
}
