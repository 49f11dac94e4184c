/* Numbers and lists that users type. */
#include "base/parse.h"
#include "support/check.h"

TEST(an_integer_is_the_whole_string)
{
	uint64_t value;
	assert_true(parse_uint("010", &value) && value == 10);
	assert_true(parse_uint("0xfF", &value) && value == 255);
	assert_true(parse_uint("18446744073709551615", &value) && value == UINT64_MAX);
	static const char *const refused[] = { "",   " 1",  "1 ",
					       "-1", "+1",  "1k",
					       "0x", "1.0", "18446744073709551616" };
	for (size_t i = 0; i < ARRAY_LEN(refused); i++)
		assert_false(parse_uint(refused[i], &value));
}

TEST(a_real_is_finite_and_not_negative)
{
	double value;
	assert_true(parse_real(".5", &value) && value == 0.5);
	static const char *const refused[] = { "", "-0.1", "nan", "inf", "1e999", "5%" };
	for (size_t i = 0; i < ARRAY_LEN(refused); i++)
		assert_false(parse_real(refused[i], &value));
}

TEST(lists_add_up_sorted_and_distinct)
{
	AUTO(vec_drop) struct number_list list = { 0 };
	assert_ok(number_list_parse_cpus(&list, "8,2-4,3\n"));
	assert_ok(number_list_parse_ids(&list, "2147483647,0,8"));
	static const int32_t expected[] = { 0, 2, 3, 4, 8, INT32_MAX };
	assert_int_equal(list.len, ARRAY_LEN(expected));
	assert_memory_equal(list.items, expected, sizeof(expected));
	assert_true(number_list_has(&list, 4));
	assert_false(number_list_has(&list, 5));
}

TEST(a_bad_list_names_its_bad_piece)
{
	AUTO(vec_drop) struct number_list list = { 0 };
	assert_fails(number_list_parse_cpus(&list, ","), "empty");
	assert_fails(number_list_parse_cpus(&list, "1,3-2"), "'3-2'");
	assert_fails(number_list_parse_cpus(&list, "3-"), "'3-'");
	assert_fails(number_list_parse_cpus(&list, "0-4000000000"), "'0-4000000000'");
	assert_fails(number_list_parse_ids(&list, "1-2"), "'1-2'");
	assert_fails(number_list_parse_ids(&list, "-1"), "'-1'");
	assert_fails(number_list_parse_ids(&list, "2147483648"), "'2147483648'");
}

RUN_TESTS(CASE(an_integer_is_the_whole_string), CASE(a_real_is_finite_and_not_negative),
	  CASE(lists_add_up_sorted_and_distinct), CASE(a_bad_list_names_its_bad_piece))
