/*
 * Finds how fast each run of a trial went. On a busy machine all the items of a run are slow or fast
 * together, by more than most changes amount to. The items that did not change are the witnesses of that.
 */
#include <math.h>

#include "diff/trial.h"

enum {
	/* A witness that costs the same in every run, and so testifies that the machine kept its speed. */
	CONSTANT,
	/* The items that are too small to be witnesses on their own, as one. */
	CRUMBS,
	FIRST_OWN_WITNESS,

	MIN_SAMPLES_IN_A_RUN = 10,
	MAX_WITNESSES_OF_A_SIDE = 250,
	ROUNDS = 10,
};
/* Relative variances. However many samples it has, no witness is trusted more than the first allows. */
#define LEAST_VARIANCE (0.003 * 0.003)
#define FIRST_GUESS (0.03 * 0.03)
/* In squared standard errors: beyond these, a witness has changed. */
#define STEADY_LIMIT 9.0
#define CONSTANT_LIMIT 13.5
/* Witnesses with less of the cost than this cannot speak for a shift of everything. */
#define QUORUM 0.25

struct witness {
	uint32_t item;
	double *costs; /* by run */
	double means[SIDES], samples;
	double variance; /* of its relative cost in a run, once the pace is taken out */
	double growth;	 /* the logarithm of the ratio of its means */
	bool is_steady;
};

struct inquiry {
	struct trial *trial;
	VEC(struct witness) witnesses;
	struct arena costs;
};

struct candidate {
	struct weight sums[SIDES];
	uint32_t witness;
};

static void inquiry_release(struct inquiry *inquiry)
{
	vec_release(&inquiry->witnesses);
	arena_release(&inquiry->costs);
}

static bool add_witness(struct inquiry *inquiry, uint32_t item)
{
	double *costs = arena_alloc(&inquiry->costs, inquiry->trial->runs.len * sizeof(*costs));
	return costs &&
	       vec_push(&inquiry->witnesses, (struct witness){ item, costs, .variance = FIRST_GUESS });
}

static bool is_large(const struct trial *trial, const struct candidate *candidate, enum side side)
{
	return candidate->sums[side].count >= (uint64_t)MIN_SAMPLES_IN_A_RUN * trial->run_counts[side] &&
	       candidate->sums[side].period >= trial->totals[side].period / MAX_WITNESSES_OF_A_SIDE;
}

static void add_cost(struct witness *witness, const struct trial *trial, uint32_t run, double cost)
{
	enum side side = trial->runs.items[run].side;
	witness->costs[run] += cost;
	witness->means[side] += cost / trial->run_counts[side];
}

static bool call_witnesses(struct inquiry *inquiry, const struct readings *readings)
{
	const struct trial *trial = inquiry->trial;
	AUTO(vec_drop) VEC(struct candidate) by_item = { 0 };
	vec_each(reading, readings) {
		if (!vec_cover(&by_item, reading->item))
			return false;
		weight_add(&by_item.items[reading->item].sums[trial->runs.items[reading->run].side],
			   reading->weight);
	}
	while (inquiry->witnesses.len < FIRST_OWN_WITNESS)
		if (!add_witness(inquiry, 0))
			return false;
	vec_each(candidate, &by_item) {
		bool stands_alone = is_large(trial, candidate, BEFORE) || is_large(trial, candidate, AFTER);
		candidate->witness = stands_alone ? (uint32_t)inquiry->witnesses.len : CRUMBS;
		if (stands_alone && !add_witness(inquiry, (uint32_t)(candidate - by_item.items)))
			return false;
	}
	vec_each(reading, readings) {
		struct witness *witness = &inquiry->witnesses.items[by_item.items[reading->item].witness];
		add_cost(witness, trial, reading->run, (double)reading->weight.period);
		witness->samples += (double)reading->weight.count;
	}
	for (uint32_t run = 0; run < trial->runs.len; run++)
		add_cost(&inquiry->witnesses.items[CONSTANT], trial, run, 1);
	inquiry->witnesses.items[CONSTANT].samples = INFINITY;
	return true;
}

/* What is new or gone has nothing to tell. */
static void dismiss_the_absent(struct inquiry *inquiry)
{
	size_t kept = 0;
	vec_each(witness, &inquiry->witnesses) {
		if (witness->means[BEFORE] > 0 && witness->means[AFTER] > 0) {
			witness->growth = log(witness->means[AFTER] / witness->means[BEFORE]);
			inquiry->witnesses.items[kept++] = *witness;
		}
	}
	inquiry->witnesses.len = kept;
}

static double against_its_side(const struct trial *trial, const struct witness *witness, size_t run)
{
	return witness->costs[run] / witness->means[trial->runs.items[run].side];
}

/*
 * Finds how erratic each witness is, from the runs within each side, where nothing changed. The paces and
 * the variances depend on each other, so this is one round of expectation and maximisation.
 */
static void weigh_witnesses(struct inquiry *inquiry)
{
	struct trial *trial = inquiry->trial;
	double runs = (double)trial->runs.len, trust = 0;
	vec_each(witness, &inquiry->witnesses)
		trust += 1 / witness->variance;
	for (size_t run = 0; run < trial->runs.len; run++) {
		double sum = 0;
		vec_each(witness, &inquiry->witnesses)
			sum += against_its_side(trial, witness, run) / witness->variance;
		trial->runs.items[run].pace = sum / trust;
	}
	vec_each(witness, &inquiry->witnesses) {
		double scatter = 0;
		for (size_t run = 0; run < trial->runs.len; run++)
			scatter +=
				pow(against_its_side(trial, witness, run) - trial->runs.items[run].pace, 2);
		witness->variance =
			fmax(scatter / (runs - SIDES) + 1 / trust, runs / witness->samples) + LEAST_VARIANCE;
	}
}

/*
 * Marks the witnesses that agree with a growth, and moves that to their mean. Returns how badly it fitted,
 * where a witness that disagrees counts the same however far off it is.
 */
static double try_growth(struct inquiry *inquiry, double *growth)
{
	const uint32_t *runs = inquiry->trial->run_counts;
	double misfit = 0, sum = 0, trust = 0;
	vec_each(witness, &inquiry->witnesses) {
		double limit = witness == inquiry->witnesses.items ? CONSTANT_LIMIT : STEADY_LIMIT;
		double distance = pow(witness->growth - *growth, 2) / witness->variance /
				  (1.0 / runs[BEFORE] + 1.0 / runs[AFTER]);
		misfit += fmin(distance, limit);
		witness->is_steady = distance < limit;
		sum += witness->is_steady * witness->growth / witness->variance;
		trust += witness->is_steady / witness->variance;
	}
	*growth = trust != 0 ? sum / trust : *growth;
	return misfit;
}

static bool is_credible(const struct inquiry *inquiry, enum side side)
{
	if (inquiry->witnesses.items[CONSTANT].is_steady)
		return true;
	double steady = 0;
	vec_each(witness, &inquiry->witnesses)
		steady += witness->is_steady * witness->means[side] * inquiry->trial->run_counts[side];
	return steady >= QUORUM * (double)inquiry->trial->totals[side].period;
}

/*
 * Takes the story that needs the fewest changes. A median would follow a function that has most of the cost.
 */
static void find_the_steady(struct inquiry *inquiry)
{
	double best = 0, least_misfit = INFINITY;
	vec_each(witness, &inquiry->witnesses) {
		double growth = witness->growth;
		try_growth(inquiry, &growth);
		double tried = growth, misfit = try_growth(inquiry, &growth);
		if (misfit < least_misfit && is_credible(inquiry, BEFORE) && is_credible(inquiry, AFTER)) {
			least_misfit = misfit;
			best = tried;
		}
	}
	try_growth(inquiry, &best);
	inquiry->trial->is_shifted = !inquiry->witnesses.items[CONSTANT].is_steady;
	inquiry->trial->shift = expm1(best);
}

static bool set_paces(struct inquiry *inquiry)
{
	struct trial *trial = inquiry->trial;
	double trust = 0;
	vec_each(witness, &inquiry->witnesses)
		trust += witness->is_steady / witness->variance;
	vec_each(run, &trial->runs)
		run->pace = 0;
	vec_each(witness, &inquiry->witnesses) {
		if (!witness->is_steady)
			continue;
		double pull = 1 / witness->variance / trust /
			      ((witness->means[BEFORE] + witness->means[AFTER]) / 2);
		for (size_t run = 0; run < trial->runs.len; run++)
			trial->runs.items[run].pace += pull * witness->costs[run];
		if (!vec_cover(&trial->pull_by_item, witness->item))
			return false;
		trial->pull_by_item.items[witness->item] = witness->item ? pull : 0;
	}
	return true;
}

bool trial_find_pace(struct trial *trial, const struct readings *readings)
{
	vec_each(reading, readings)
		weight_add(&trial->totals[trial->runs.items[reading->run].side], reading->weight);
	if (!trial_can_judge(trial))
		return true;
	AUTO(inquiry_release) struct inquiry inquiry = { trial };
	if (!call_witnesses(&inquiry, readings))
		return false;
	dismiss_the_absent(&inquiry);
	for (int round = 0; round < ROUNDS; round++)
		weigh_witnesses(&inquiry);
	find_the_steady(&inquiry);
	return set_paces(&inquiry);
}
