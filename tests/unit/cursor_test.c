/* The checked cursor, and the build IDs that are read with it. */
#include <elf.h>

#include "base/build_id.h"
#include "support/bytes.h"
#include "support/check.h"
#include "support/random.h"

static const uint8_t counting[] = { 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 };

static struct cursor over(struct span span)
{
	return cursor_over(span.data, span.size, false);
}

TEST(reads_unaligned_numbers_in_both_byte_orders)
{
	static const uint64_t expected[2][4] = { { 1, 0x0302, 0x07060504, 0x0f0e0d0c0b0a0908 },
						 { 1, 0x0203, 0x04050607, 0x08090a0b0c0d0e0f } };
	for (int big = 0; big < 2; big++) {
		struct cursor c = cursor_over(counting, sizeof(counting), big != HOST_BIG_ENDIAN);
		for (unsigned i = 0; i < 4; i++)
			assert_int_equal(cursor_uint(&c, BIT(i)), expected[big][i]);
		assert_false(c.failed);
		assert_int_equal(cursor_left(&c), 0);
	}
}

TEST(failure_sticks_and_yields_zero)
{
	struct cursor c = cursor_over(counting, 7, false);
	assert_int_equal(cursor_u64(&c), 0);
	assert_int_equal(cursor_u8(&c), 0);
	assert_string_equal(cursor_string(&c), "");
	assert_true(c.failed);
	assert_true(cursor_split(&c, 0, 1).failed);
	assert_true(cursor_at(c, 0).failed);
}

TEST(sizes_that_overflow_fail)
{
	struct cursor whole = cursor_over(counting, sizeof(counting), false), c = whole;
	assert_null(cursor_take(&c, BIT(61) + 1, 8));
	assert_true(cursor_slice(whole, 8, UINT64_MAX - 3).failed);
	assert_true(cursor_slice(whole, UINT64_MAX, 2).failed);
	assert_true(cursor_slice(whole, 8, 8).failed);
	assert_false(cursor_slice(whole, 8, 7).failed);
	assert_false(cursor_slice(whole, 15, 0).failed);
}

TEST(a_part_keeps_the_byte_order_and_cannot_leave_its_bounds)
{
	struct cursor c = cursor_over(counting, sizeof(counting), !HOST_BIG_ENDIAN);
	struct cursor part = cursor_split(&c, 3, 1);
	assert_int_equal(cursor_u16(&part), 0x0102);
	assert_int_equal(cursor_u16(&part), 0);
	assert_true(part.failed);
	assert_int_equal(cursor_left(&c), sizeof(counting) - 3);
	assert_false(c.failed);
}

TEST(leb128_reads_known_values_and_round_trips)
{
	struct cursor c = over(SPAN(0xb9, 0x64, 0xff, 0x7e, 0x80, 0x80, 0x00, 0x80));
	assert_int_equal(cursor_uleb(&c), 12857);
	assert_int_equal(cursor_sleb(&c), -129);
	assert_int_equal(cursor_uleb(&c), 0);
	assert_false(c.failed);
	assert_int_equal(cursor_uleb(&c), 0);
	assert_true(c.failed);

	struct random random = { 1 };
	for (unsigned i = 0; i < 2000; i++) {
		uint64_t value = random_magnitude(&random);
		AUTO(bytes_release) struct bytes bytes = { 0 };
		bytes_uleb(&bytes, value);
		bytes_sleb(&bytes, (int64_t)value);
		bytes_sleb(&bytes, (int64_t)~value);
		c = bytes_cursor(&bytes);
		assert_int_equal(cursor_uleb(&c), value);
		assert_int_equal(cursor_sleb(&c), value);
		assert_int_equal(cursor_sleb(&c), ~value);
	}
}

TEST(a_string_needs_its_nul)
{
	struct cursor c = over(SPAN('a', 0, 'b'));
	assert_string_equal(cursor_string(&c), "a");
	assert_string_equal(cursor_string(&c), "");
	assert_true(c.failed);
}

TEST(a_build_id_is_found_among_other_notes)
{
	for (unsigned variant = 0; variant < 4; variant++) {
		size_t alignment = variant & 2 ? 8 : 4;
		AUTO(bytes_release) struct bytes notes = { variant & 1 };
		BYTES_WORDS(&notes, 4, 4, 3, NT_GNU_BUILD_ID);
		bytes_add(&notes, "Xen\0abc", 7);
		bytes_pad(&notes, ALIGN_UP(notes.text.len, alignment));
		BYTES_WORDS(&notes, 4, 4, 10, NT_GNU_BUILD_ID);
		bytes_add(&notes, "GNU", 4);
		bytes_add(&notes, counting, 10);
		struct build_id id = build_id_from_notes(bytes_cursor(&notes), alignment);
		struct build_id_text text = build_id_format(&id);
		assert_string_equal(text.hex, "0102030405060708090a");
		notes.text.len--;
		assert_int_equal(build_id_from_notes(bytes_cursor(&notes), alignment).size, 0);
	}
}

RUN_TESTS(CASE(reads_unaligned_numbers_in_both_byte_orders), CASE(failure_sticks_and_yields_zero),
	  CASE(sizes_that_overflow_fail), CASE(a_part_keeps_the_byte_order_and_cannot_leave_its_bounds),
	  CASE(leb128_reads_known_values_and_round_trips), CASE(a_string_needs_its_nul),
	  CASE(a_build_id_is_found_among_other_notes))
