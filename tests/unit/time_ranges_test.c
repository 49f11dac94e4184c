/* The argument of --time. */
#include "session/time_ranges.h"
#include "support/check.h"

static const uint64_t first_and_last[] = { 1000, 2000 };
static const struct header header = { .features[FEATURE_SAMPLE_TIME] = { first_and_last,
									 sizeof(first_and_last) } };

static void assert_range(const char *text, uint64_t first, uint64_t last)
{
	AUTO(vec_drop) struct time_ranges ranges = { 0 };
	assert_ok(time_ranges_parse(&ranges, text, &header));
	require(ranges.len == 1);
	assert_int_equal(ranges.items->first, first);
	assert_int_equal(ranges.items->last, last);
}

TEST(seconds_are_exact_to_the_nanosecond)
{
	assert_range("12.5,14", 12500000000, 14000000000);
	assert_range("1700000000.000000001,", 1700000000000000001, UINT64_MAX);
	assert_range(",0.25", 0, 250000000);
}

TEST(percentages_are_parts_of_the_recording)
{
	assert_range("10%/2", 1100, 1199);
	assert_range("0%-25%", 1000, 1249);
	assert_range("50%-100%", 1500, 2000);
}

TEST(slices_hold_every_moment_once)
{
	for (uint64_t time = 999; time <= 2001; time++) {
		unsigned holders = 0;
		for (unsigned slice = 1; slice <= 10; slice++) {
			AUTO(vec_drop) struct time_ranges ranges = { 0 };
			AUTO(text_release) struct text text = { 0 };
			text_format(&text, "10%%/%u", slice);
			assert_ok(time_ranges_parse(&ranges, text_string(&text), &header));
			holders += time_ranges_hold(&ranges, time);
		}
		assert_int_equal(holders, time >= 1000 && time <= 2000);
	}
}

TEST(several_ranges_hold_their_ends_and_not_the_gap)
{
	AUTO(vec_drop) struct time_ranges ranges = { 0 };
	assert_ok(time_ranges_parse(&ranges, "1,2 4,5", &header));
	assert_true(time_ranges_hold(&ranges, 2 * NS_PER_SECOND));
	assert_false(time_ranges_hold(&ranges, 2 * NS_PER_SECOND + 1));
	assert_true(time_ranges_hold(&ranges, 4 * NS_PER_SECOND));
	assert_true(time_ranges_hold(&ranges, 0));
}

TEST(nonsense_is_refused)
{
	static const char *const refused[] = { "5",	 "2,1",		 "1,2,3",	   "a,b",
					       "-1,2",	 "99999999999,", "1.0000000001,2", "10%/0",
					       "10%/11", "50%-10%",	 "0%-101%",	   "nan%" };
	AUTO(vec_drop) struct time_ranges ranges = { 0 };
	for (size_t i = 0; i < ARRAY_LEN(refused); i++)
		assert_fails(time_ranges_parse(&ranges, refused[i], &header), refused[i]);
	assert_fails(time_ranges_parse(&ranges, "10%/1", &(struct header){ 0 }), "does not say when");
}

RUN_TESTS(CASE(seconds_are_exact_to_the_nanosecond), CASE(percentages_are_parts_of_the_recording),
	  CASE(slices_hold_every_moment_once), CASE(several_ranges_hold_their_ends_and_not_the_gap),
	  CASE(nonsense_is_refused))
