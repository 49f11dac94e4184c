/* Telling change from noise, in simulated runs whose truth is known. docs/comparing.md quotes the rates. */
#include "diff/trial.h"

#include <math.h>

#include "diff/student.h"
#include "support/check.h"
#include "support/random.h"

enum {
	MAX_ITEMS = 100,
	MAX_RUNS = 40,
	PERIOD = 250000
};

#define assert_near(value, expected, tolerance) assert_true(fabs((value) - (expected)) <= (tolerance))

/* Item i takes a share in proportion to 1 / i. Spreads and changes are fractions. */
struct world {
	uint32_t runs[SIDES], items;
	double samples;		       /* in a run */
	double run_spread, own_spread; /* of all items together, and of each on its own */
	double drift;		       /* of all items, from one side to the other */
	uint32_t planted;	       /* the item that changes, or 0 */
	double change;
	bool is_exact; /* there is no sampling noise */
};

/* In how many trials of a hundred. */
struct rates {
	double found, accused; /* the planted item is marked; any other is */
	double total, alike;   /* the total is marked; any item is, as having changed with the rest */
	double any;
	double net; /* the mean net change of the planted item */
};

static double random_normal(struct random *random)
{
	double radius = sqrt(-2 * log((random_below(random, 1 << 30) + 1.0) / (1 << 30)));
	return radius * cos(2 * M_PI * random_below(random, 1 << 30) / (1 << 30));
}

static uint64_t random_poisson(struct random *random, double mean)
{
	if (mean > 30)
		return (uint64_t)fmax(round(mean + sqrt(mean) * random_normal(random)), 0);
	uint64_t count = 0;
	while ((mean += log((random_below(random, 1 << 30) + 1.0) / (1 << 30))) > 0)
		count++;
	return count;
}

static void simulate_run(const struct world *world, enum side side, struct random *random,
			 struct trial *trial, struct readings *readings)
{
	double shares = 0, pace = exp(world->run_spread * random_normal(random)) * (1 + side * world->drift);
	for (uint32_t item = 1; item <= world->items; item++)
		shares += 1.0 / item;
	for (uint32_t item = 1; item <= world->items; item++) {
		double mean = world->samples / item / shares * pace *
			      exp(world->own_spread * random_normal(random));
		mean *= side == AFTER && item == world->planted ? 1 + world->change : 1;
		uint64_t count = world->is_exact ? (uint64_t)mean : random_poisson(random, mean);
		struct reading reading = { item, (uint32_t)trial->runs.len, { count * PERIOD, count } };
		require(!count || vec_push(readings, reading));
	}
	require(trial_add_run(trial, side));
}

static void simulate_trial(const struct world *world, struct random *random, struct rates *counts)
{
	AUTO(trial_release) struct trial trial = { 0 };
	AUTO(vec_drop) struct readings readings = { 0 };
	for (enum side side = BEFORE; side < SIDES; side++)
		for (uint32_t run = 0; run < world->runs[side]; run++)
			simulate_run(world, side, random, &trial, &readings);
	require(trial_find_pace(&trial, &readings));
	struct series series[MAX_ITEMS + 1] = { 0 };
	struct weight totals[MAX_RUNS] = { 0 };
	vec_each(reading, &readings) {
		series_add(&series[reading->item], &trial, reading);
		weight_add(&totals[reading->run], reading->weight);
	}
	for (uint32_t run = 0; run < trial.runs.len; run++)
		series_add(series, &trial, &(struct reading){ 0, run, totals[run] });
	bool accused = false, alike = false, total = trial_judge_total(&trial, series).verdict;
	for (uint32_t item = 1; item <= world->items; item++) {
		double part = series_cost(&series[item]) / series_cost(series);
		struct change change = trial_judge(&trial, &series[item], part);
		counts->found +=
			item == world->planted && change.verdict == CHANGED && change.net * world->change > 0;
		assert_true(item != world->planted || trial.is_shifted ||
			    !change.verdict == (fabs(change.net) <= change_margin(&change)));
		counts->net += item == world->planted ? change.net : 0;
		accused |= item != world->planted && change.verdict == CHANGED;
		alike |= change.verdict == CHANGED_WITH_THE_REST;
	}
	counts->accused += accused;
	counts->alike += alike;
	counts->total += total;
	counts->any += accused || alike || total;
}

static struct rates simulate(struct world world, unsigned trials)
{
	struct random random = { 1 };
	struct rates sums = { 0 };
	for (unsigned i = 0; i < trials; i++)
		simulate_trial(&world, &random, &sums);
	double one = 100.0 / trials;
	struct rates rates = { sums.found * one, sums.accused * one, sums.total * one,
			       sums.alike * one, sums.any * one,     sums.net * one };
	print_message(
		"# %2u and %2u runs, %3u items, %6.0f samples, spreads %.2f %.2f, drift %+.2f, item %u %+.2f: "
		"found %5.1f (%+5.1f), accused %4.2f, total %5.1f, alike %5.1f, any %5.2f\n",
		world.runs[BEFORE], world.runs[AFTER], world.items, world.samples, world.run_spread,
		world.own_spread, world.drift, world.planted, world.change, rates.found, rates.net,
		rates.accused, rates.total, rates.alike, rates.any);
	return rates;
}

TEST(the_distribution_is_that_of_the_tables)
{
	static const struct {
		double freedom, chance, limit;
	} table[] = { { 1, 0.05, 12.706 },  { 1, 0.001, 636.619 }, { 2, 0.01, 9.925 },	 { 4, 0.5, 0.741 },
		      { 5, 0.001, 6.869 },  { 10, 0.05, 2.228 },   { 18, 0.001, 3.922 }, { 30, 0.2, 1.310 },
		      { 120, 0.01, 2.617 }, { 1e5, 0.005, 2.807 } };
	for (size_t i = 0; i < ARRAY_LEN(table); i++) {
		assert_near(student_limit(table[i].chance, table[i].freedom), table[i].limit, 0.0006);
		assert_near(student_tail(-table[i].limit, table[i].freedom) / table[i].chance, 1, 0.002);
	}
	/* Two degrees of freedom have a closed form, which reaches where no table does. */
	assert_near(student_tail(1e4, 2) / (1 - 1e4 / sqrt(2 + 1e8)), 1, 1e-6);
	assert_true(student_tail(0, 3) == 1 && student_tail(INFINITY, 3) == 0);
}

/* Runs this noisy leave the floor far below, and equal numbers of them make the test Welch's own. */
TEST(a_total_is_judged_by_welchs_test)
{
	static const uint64_t millions[SIDES][4] = { { 10, 12, 14, 16 }, { 20, 26, 32, 38 } };
	AUTO(trial_release) struct trial trial = { 0 };
	struct series series = { 0 };
	for (uint32_t run = 0; run < 8; run++) {
		struct weight weight = { millions[run / 4][run % 4] * 1000000, 1000000 };
		require(trial_add_run(&trial, run / 4));
		series_add(&series, &trial, &(struct reading){ 0, run, weight });
	}
	struct change change = trial_judge_total(&trial, &series);
	assert_near(series_spread(&series, &trial, BEFORE), sqrt(20.0 / 3) / 13, 1e-6);
	assert_near(change.net, 16.0 / 13, 1e-6);
	assert_near(change.doubt.between_runs, sqrt(20.0 / 12 + 60.0 / 4) / 13, 1e-6);
	assert_near(change.doubt.freedom, 3.0 * 100 / 82, 1e-6);
	assert_true(!change.verdict && change_margin(&change) > change.net);
}

TEST(false_alarms_are_rare)
{
	static const struct world worlds[] = {
		{ { 10, 10 }, 100, 4000, 0.10, 0.02 }, { { 10, 10 }, 30, 4000, 0, 0 },
		{ { 10, 10 }, 30, 1e6, 0.10, 0.05 },   { { 10, 10 }, 100, 100, 0.10, 0.02 },
		{ { 10, 10 }, 1, 4000, 0.10, 0 },      { { 10, 10 }, 2, 1e5, 0.10, 0.01 },
		{ { 2, 2 }, 30, 1e5, 0.10, 0.05 },     { { 3, 3 }, 30, 1e5, 0.10, 0.05 },
		{ { 2, 2 }, 30, 1000, 0.10, 0.20 },    { { 3, 3 }, 30, 1000, 0.10, 0.20 },
		{ { 20, 1 }, 30, 1e5, 0.10, 0.05 },    { { 2, 20 }, 30, 1e5, 0.10, 0.05 },
		{ { 5, 5 }, 30, 1e5, 0.30, 0.50 },     { { 5, 5 }, 30, 1e5, 0.10, 1.00 },
	};
	for (size_t i = 0; i < ARRAY_LEN(worlds); i++)
		assert_true(simulate(worlds[i], 2000).any <= 1);
}

TEST(runs_that_agree_by_luck_prove_nothing)
{
	struct world world = { { 3, 3 }, 5, 100, .planted = 1, .change = 0.1, .is_exact = true };
	assert_true(simulate(world, 1).found == 0);
	world = (struct world){ { 20, 20 }, 5, 500, .planted = 1, .change = 0.05, .is_exact = true };
	assert_true(simulate(world, 1).found == 0);
	world.samples = 1e5;
	assert_true(simulate(world, 1).found == 100);
}

TEST(a_tenth_more_is_found_and_no_other_item_is_accused)
{
	static const struct {
		struct world world;
		double power;
	} cases[] = {
		{ { { 10, 10 }, 30, 20000, 0.10, 0.02, 0, 1, 0.1 }, 99 },
		{ { { 10, 10 }, 30, 20000, 0.10, 0.02, 0, 3, 0.1 }, 90 },
		{ { { 10, 10 }, 30, 20000, 0.10, 0.02, 0, 3, -0.1 }, 90 },
		{ { { 10, 10 }, 30, 4000, 0.10, 0.02, 0, 1, 0.1 }, 75 },
		{ { { 20, 20 }, 30, 4000, 0.10, 0.02, 0, 3, 0.1 }, 60 },
		{ { { 5, 5 }, 30, 20000, 0.10, 0.02, 0, 1, 0.1 }, 50 },
		/* The item has most of the cost, or all of it. */
		{ { { 10, 10 }, 3, 20000, 0.10, 0.01, 0, 1, 0.1 }, 95 },
		{ { { 10, 10 }, 2, 20000, 0.02, 0.01, 0, 1, 0.1 }, 95 },
		{ { { 10, 10 }, 1, 20000, 0.02, 0.01, 0, 1, 0.1 }, 95 },
	};
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		struct rates rates = simulate(cases[i].world, 500);
		assert_true(rates.found >= cases[i].power && rates.accused <= 2);
		assert_near(rates.net, 100 * cases[i].world.change, 1);
	}
}

TEST(a_slower_machine_shows_in_the_total_and_accuses_no_item)
{
	struct world world = { { 10, 10 }, 30, 20000, 0.02, 0.02, .drift = 0.15 };
	struct rates rates = simulate(world, 500);
	assert_true(rates.total == 100 && rates.alike == 100 && rates.accused <= 2);
	world.planted = 1;
	world.change = 0.1;
	rates = simulate(world, 500);
	assert_true(rates.found >= 99 && rates.accused <= 2);
}

TEST(a_few_small_items_make_no_shift)
{
	/* The first item grows a thousandfold. The rest grow tenfold, and end up with little of the cost. */
	struct rates rates = simulate((struct world){ { 5, 5 }, 30, 4000, 0.02, 0.02, 9, 1, 99 }, 100);
	assert_true(rates.found == 100 && rates.alike == 0);
}

TEST(an_item_that_is_gone_counts_as_zero)
{
	struct rates rates = simulate((struct world){ { 5, 5 }, 30, 4000, 0.10, 0.02, 0, 2, -1 }, 100);
	assert_true(rates.found == 100 && rates.net == -100);
}

TEST(a_wide_spread_hides_no_large_change)
{
	static const double changes[] = { -1, -0.99, -0.9, 9 };
	for (size_t i = 0; i < ARRAY_LEN(changes); i++) {
		struct rates rates =
			simulate((struct world){ { 5, 5 }, 30, 4000, 0.10, 0.20, 0, 2, changes[i] }, 200);
		assert_true(rates.found >= 90 && rates.accused <= 2);
	}
}

RUN_TESTS(CASE(a_wide_spread_hides_no_large_change), CASE(the_distribution_is_that_of_the_tables),
	  CASE(a_total_is_judged_by_welchs_test), CASE(false_alarms_are_rare),
	  CASE(runs_that_agree_by_luck_prove_nothing),
	  CASE(a_tenth_more_is_found_and_no_other_item_is_accused),
	  CASE(a_slower_machine_shows_in_the_total_and_accuses_no_item),
	  CASE(a_few_small_items_make_no_shift), CASE(an_item_that_is_gone_counts_as_zero))
