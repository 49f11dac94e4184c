/* The letters of --itrace. */
#include "pt/itrace.h"
#include "support/check.h"

static struct itrace_options parsed(const char *text)
{
	struct itrace_options options = { ITRACE_FOR_SCRIPT };
	assert_ok(itrace_options_parse(&options, text));
	return itrace_options_settled(&options);
}

static void assert_period(const char *text, uint64_t period, enum period_unit unit)
{
	assert_int_equal(parsed(text).period, period);
	assert_int_equal(parsed(text).unit, unit);
}

TEST(each_letter_asks_for_its_kind_alone)
{
	static const struct {
		const char *text;
		unsigned kinds;
	} cases[] = {
		{ "i", ITRACE_INSTRUCTIONS },
		{ "y", ITRACE_CYCLES },
		{ "b", ITRACE_BRANCHES },
		{ "c", ITRACE_BRANCHES },
		{ "r", ITRACE_BRANCHES },
		{ "x", ITRACE_TRANSACTIONS },
		{ "w", ITRACE_PTWRITES },
		{ "p", ITRACE_POWER },
		{ "o", ITRACE_PEBS },
		{ "I", ITRACE_INTERRUPTS },
		{ "e", ITRACE_ERRORS },
		{ "", 0 },
		{ " b, e", ITRACE_BRANCHES | ITRACE_ERRORS },
	};
	for (size_t i = 0; i < ARRAY_LEN(cases); i++)
		assert_int_equal(parsed(cases[i].text).kinds, cases[i].kinds);
	assert_true(parsed("c").only_calls && !parsed("c").only_returns);
	assert_true(parsed("r").only_returns && !parsed("r").only_calls);
	assert_true(parsed("A").approximates_ipc && parsed("Z").ignores_time);
	assert_int_equal(parsed("qiq").quickness, 2);
}

TEST(periods_have_units)
{
	assert_period("i", 100000, PERIOD_NANOSECONDS);
	assert_period("i0ns", 0, PERIOD_NANOSECONDS);
	assert_period("i7us", 7000, PERIOD_NANOSECONDS);
	assert_period("y 2 ms", 2000000, PERIOD_NANOSECONDS);
	assert_period("i50t", 50, PERIOD_TICKS);
	assert_period("i1ie", 1, PERIOD_INSTRUCTIONS);
	assert_int_equal(parsed("i1ie").kinds, ITRACE_INSTRUCTIONS | ITRACE_ERRORS);
}

TEST(depths_skips_and_errors)
{
	struct itrace_options usual = parsed("gl"), own = parsed("g5l1024s10e-o+l");
	assert_true(usual.chain_depth == 16 && usual.branch_depth == 64 && !usual.skipped);
	assert_true(own.chain_depth == 5 && own.branch_depth == 1024 && own.skipped == 10);
	assert_true(own.hides_overflows && !own.hides_losses && parsed("e-lb").hides_losses);
}

TEST(a_later_value_adds_to_an_earlier)
{
	struct itrace_options options = { ITRACE_FOR_INJECT };
	assert_ok(itrace_options_parse(&options, "i7tg4q"));
	assert_ok(itrace_options_parse(&options, "e"));
	assert_true(options.kinds == (ITRACE_INSTRUCTIONS | ITRACE_ERRORS) && options.period == 7);
	assert_true(options.chain_depth == 4 && options.quickness == 1);
	assert_int_equal(options.fallback, ITRACE_FOR_INJECT);
}

TEST(commands_have_defaults_of_their_own)
{
	const unsigned flow = ITRACE_INSTRUCTIONS | ITRACE_BRANCHES;
	struct itrace_options profile =
		itrace_options_settled(&(struct itrace_options){ ITRACE_FOR_PROFILE });
	assert_true((profile.kinds & flow) == ITRACE_INSTRUCTIONS && profile.chain_depth == 16);
	struct itrace_options script = itrace_options_settled(&(struct itrace_options){ ITRACE_FOR_SCRIPT });
	assert_int_equal(script.kinds & flow, ITRACE_BRANCHES);
	struct itrace_options inject = itrace_options_settled(&(struct itrace_options){ ITRACE_FOR_INJECT });
	assert_true((inject.kinds & flow) == flow && !inject.chain_depth);
	assert_int_equal(itrace_options_settled(&(struct itrace_options){ ITRACE_UNDECODED }).kinds, 0);
}

TEST(nonsense_is_refused)
{
	static const char *const cases[][2] = {
		{ "k", "the letters are" },
		{ "\xe9", "the letters are" },
		{ "d", "'d' is not supported" },
		{ "i5e", "a period is in" },
		{ "i5m", "a period is in" },
		{ "g0", "from 1 to 1024" },
		{ "l1025", "from 1 to 1024" },
		{ "s", "is missing" },
		{ "e-", "o and l" },
		{ "e+x", "o and l" },
		{ "s99999999999999999999", "too large" },
		{ "i99999999999999ms", "too long" },
	};
	for (size_t i = 0; i < ARRAY_LEN(cases); i++)
		assert_fails(itrace_options_parse(&(struct itrace_options){ 0 }, cases[i][0]), cases[i][1]);
}

RUN_TESTS(CASE(each_letter_asks_for_its_kind_alone), CASE(periods_have_units), CASE(depths_skips_and_errors),
	  CASE(a_later_value_adds_to_an_earlier), CASE(commands_have_defaults_of_their_own),
	  CASE(nonsense_is_refused))
