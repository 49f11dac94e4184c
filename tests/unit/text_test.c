/* Formatting agrees with printf, and escaping leaves nothing that a terminal or a browser would obey. */
#include <errno.h>
#include <inttypes.h>

#include "base/escape.h"
#include "support/check.h"
#include "support/random.h"

#define REPLACEMENT "\xef\xbf\xbd"

static PRINTF_LIKE(2, 3) void assert_printed(struct text *text, const char *format, ...)
{
	char expected[400];
	va_list args;
	va_start(args, format);
	int size = vsnprintf(expected, sizeof(expected), format, args);
	va_end(args);
	assert_int_equal(text->len, size);
	assert_text(text, expected);
}

static void check_integer(uint64_t value, unsigned width)
{
	AUTO(text_release) struct text text = { 0 };
	text_add_decimal(&text, value, width);
	assert_printed(&text, "%*" PRIu64, (int)width, value);
	text_add_signed(&text, (int64_t)-value, width);
	assert_printed(&text, "%*" PRId64, (int)width, (int64_t)-value);
	text_add_hex(&text, value, width);
	assert_printed(&text, "%*" PRIx64, (int)width, value);
	text_add_digits(&text, value % NS_PER_SECOND, 9);
	assert_printed(&text, "%09" PRIu64, value % NS_PER_SECOND);
	char field[16];
	format_address(field, value);
	text_add(&text, field, sizeof(field));
	assert_printed(&text, "%16" PRIx64, value);
}

TEST(integers_match_printf)
{
	for (unsigned width = 0; width < 24; width++) {
		for (uint64_t power = 1, i = 0; i < 20; i++, power *= 10) {
			check_integer(power - 1, width);
			check_integer(power, width);
		}
		check_integer(BIT(63), width);
		check_integer(UINT64_MAX, width);
	}
	struct random random = { 1 };
	for (unsigned i = 0; i < 5000; i++)
		check_integer(random_magnitude(&random), i % 200);
}

TEST(percentages_match_printf_even_at_ties)
{
	AUTO(text_release) struct text text = { 0 };
	struct random random = { 2 };
	for (unsigned i = 0; i <= 20000; i++) {
		double values[] = { percent_of(i, 20000), (double)random_magnitude(&random) / 977 };
		for (size_t k = 0; k < ARRAY_LEN(values); k++) {
			text_add_percent(&text, values[k], i % 9);
			assert_printed(&text, "%*.2f%%", (int)(i % 9), values[k]);
		}
	}
}

TEST(formatting_grows_the_buffer_at_every_length)
{
	for (int width = 1; width < 300; width++) {
		AUTO(text_release) struct text text = { 0 };
		text_add_char(&text, '>');
		text_format(&text, "%*d", width, 7);
		assert_printed(&text, ">%*d", width, 7);
	}
}

TEST(an_impossible_size_fails_and_sticks)
{
	AUTO(text_release) struct text text = { 0 };
	text_add_string(&text, "kept");
	assert_null(text_room(&text, SIZE_MAX - 2));
	assert_text(&text, "kept");
	assert_true(text.failed);
}

TEST(control_characters_become_question_marks)
{
	AUTO(text_release) struct text text = { 0 };
	text_add_printable(&text, "a\x1b[2J\n\x7f\xc2\x9b\xc2\xa9\xc2");
	assert_text(&text, "a?[2J????\xc2\xa9\xc2");
	text.len = 0;
	/* A bare CSI, a line separator, and an isolate; but the same bytes within a letter, and Latin-1,
	 * stay. */
	text_add_printable(&text, "\x9b|\xe2\x80\xa8|\xe2\x81\xa9|\xc4\x9b|\xe9|");
	assert_text(&text, "?|??"
			   "?|??"
			   "?|\xc4\x9b|\xe9|");
}

TEST(an_error_is_one_line_and_keeps_its_code)
{
	struct wick_error *error = error_wrap(error_from_errno(ENOENT, "open %s", "a\nb"), "read \x1b");
	assert_int_equal(error_code(error), ENOENT);
	assert_string_equal(error_message(error), "read ?: open a?b: No such file or directory");
	assert_fails(error_first(error, error_new("second")), "read");
}

TEST(json_cannot_end_its_string_or_its_script)
{
	AUTO(text_release) struct text text = { 0 };
	text_add_json(&text, "</script>\"\\\n\xc3\xa9\xff");
	assert_text(&text, "\"\\u003c/script>\\u0022\\u005c\\u000a\xc3\xa9" REPLACEMENT "\"");
}

TEST(xml_holds_no_markup_and_no_forbidden_character)
{
	AUTO(text_release) struct text text = { 0 };
	text_add_xml(&text, "<a b='\"'>&\x01\xef\xbf\xbf\xe2\x82");
	assert_text(&text,
		    "&#60;a b=&#39;&#34;&#39;&#62;&#38;" REPLACEMENT REPLACEMENT REPLACEMENT REPLACEMENT);
}

/* The table of well-formed sequences in the Unicode standard, by their first two bytes. */
static size_t well_formed_length(unsigned first, unsigned second)
{
	unsigned low = first == 0xe0 ? 0xa0 : first == 0xf0 ? 0x90 : 0x80;
	unsigned high = first == 0xed ? 0x9f : first == 0xf4 ? 0x8f : 0xbf;
	if (first < 0x80)
		return 1;
	if (first < 0xc2 || first > 0xf4 || second < low || second > high)
		return 0;
	return first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
}

TEST(utf8_is_judged_as_unicode_does)
{
	for (unsigned pair = 0x100; pair <= 0xffff; pair++) {
		char string[] = { (char)(pair >> 8), (char)pair, '\x80', '\xbf', 0 };
		size_t length = well_formed_length(pair >> 8, pair & 0xff);
		assert_int_equal(utf8_length(string), length);
		string[2] = 0;
		assert_int_equal(utf8_length(string), length <= 2 ? length : 0);
	}
	assert_int_equal(utf8_count("a\xc3\xa9\xff\xf0\x9f\x94\xa5"), 4);
	assert_int_equal(utf8_prefix("a\xc3\xa9\xff\xf0\x9f\x94\xa5", 3), 4);
	assert_int_equal(utf8_prefix("ab", 9), 2);
}

RUN_TESTS(CASE(integers_match_printf), CASE(percentages_match_printf_even_at_ties),
	  CASE(formatting_grows_the_buffer_at_every_length), CASE(an_impossible_size_fails_and_sticks),
	  CASE(control_characters_become_question_marks), CASE(an_error_is_one_line_and_keeps_its_code),
	  CASE(json_cannot_end_its_string_or_its_script),
	  CASE(xml_holds_no_markup_and_no_forbidden_character), CASE(utf8_is_judged_as_unicode_does))
