/* DWARF expressions, by the definitions of their operations. */
#include <dwarf.h>

#include "support/bytes.h"
#include "support/check.h"
#include "unwind/expression.h"

enum {
	STACK = 0x1000,
	CFA = 0x5000
};

static bool evaluate(struct span code, bool big_endian, uint64_t *result)
{
	static const uint8_t stack[] = { 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16 };
	bool swap = big_endian != HOST_BIG_ENDIAN;
	struct unwind_state state = { .registers = { [7] = STACK, [31] = 31 },
				      .known = 1u << 7 | 1u << 31,
				      .stack = cursor_over(stack, sizeof(stack), swap),
				      .stack_start = STACK };
	return expression_evaluate(cursor_over(code.data, code.size, swap), &state, &(uint64_t){ CFA },
				   result);
}

static uint64_t value_of(struct span code, bool big_endian)
{
	uint64_t result;
	require(evaluate(code, big_endian, &result));
	return result;
}

#define assert_value(expected, ...) assert_int_equal(value_of(SPAN(__VA_ARGS__), false), expected)
#define assert_invalid(...) assert_false(evaluate(SPAN(__VA_ARGS__), false, &(uint64_t){ 0 }))

TEST(constants_and_loads_follow_the_byte_order)
{
	assert_value(0xfe, DW_OP_const1u, 0xfe);
	assert_value(-2, DW_OP_const4s, 0xfe, 0xff, 0xff, 0xff);
	assert_value(-129, DW_OP_consts, 0xff, 0x7e);
	assert_value(0x100f0e0d0c0b0a09, DW_OP_breg7, 8, DW_OP_deref);
	assert_value(0x030201, DW_OP_breg7, 0, DW_OP_deref_size, 3);
	assert_int_equal(value_of(SPAN(DW_OP_const2s, 0xff, 0xfe), true), -2);
	assert_int_equal(value_of(SPAN(DW_OP_breg7, 0, DW_OP_deref_size, 3), true), 0x010203);
}

TEST(the_cfa_and_registers_are_at_hand)
{
	assert_value(CFA + 128, DW_OP_plus_uconst, 0x80, 1);
	assert_value(STACK - 8, DW_OP_breg7, 0x78);
	assert_value(33, DW_OP_bregx, 31, 2);
}

TEST(binary_operations_take_the_top_as_their_right_side)
{
	/* Each is applied to -7 and 2. */
	static const struct {
		uint8_t op;
		int64_t result;
	} cases[] = { { DW_OP_plus, -5 },
		      { DW_OP_minus, -9 },
		      { DW_OP_mul, -14 },
		      { DW_OP_div, -3 },
		      { DW_OP_mod, 1 },
		      { DW_OP_and, 0 },
		      { DW_OP_or, -5 },
		      { DW_OP_xor, -5 },
		      { DW_OP_shl, -28 },
		      { DW_OP_shra, -2 },
		      { DW_OP_shr, 0x3ffffffffffffffe },
		      { DW_OP_lt, 1 },
		      { DW_OP_le, 1 },
		      { DW_OP_gt, 0 },
		      { DW_OP_ge, 0 },
		      { DW_OP_eq, 0 },
		      { DW_OP_ne, 1 } };
	for (size_t i = 0; i < ARRAY_LEN(cases); i++)
		assert_value(cases[i].result, DW_OP_lit7, DW_OP_neg, DW_OP_lit2, cases[i].op);
	assert_value(8, DW_OP_lit7, DW_OP_not, DW_OP_abs);
	assert_value(BIT(63), DW_OP_lit1, DW_OP_const1u, 63, DW_OP_shl, DW_OP_const1s, 0xff, DW_OP_div);
	assert_value(0, DW_OP_lit1, DW_OP_const1u, 64, DW_OP_shl);
}

TEST(the_stack_can_be_rearranged)
{
	assert_value(1, DW_OP_lit1, DW_OP_lit2, DW_OP_swap);
	assert_value(1, DW_OP_lit1, DW_OP_lit2, DW_OP_over);
	assert_value(CFA, DW_OP_lit1, DW_OP_dup, DW_OP_pick, 2);
	assert_value(2, DW_OP_lit1, DW_OP_lit2, DW_OP_lit3, DW_OP_rot);
	assert_value(1, DW_OP_lit1, DW_OP_lit2, DW_OP_lit3, DW_OP_rot, DW_OP_drop);
	assert_value(3, DW_OP_lit1, DW_OP_lit2, DW_OP_lit3, DW_OP_rot, DW_OP_drop, DW_OP_drop);
}

TEST(branches_go_both_ways)
{
	assert_value(CFA, DW_OP_skip, 1, 0, DW_OP_lit1);
	/* Adds 2 to the CFA five times. */
	assert_value(CFA + 10, DW_OP_lit5, DW_OP_swap, DW_OP_plus_uconst, 2, DW_OP_swap, DW_OP_lit1,
		     DW_OP_minus, DW_OP_dup, DW_OP_bra, 0xf6, 0xff, DW_OP_drop);
}

TEST(faults_are_refused)
{
	assert_invalid(DW_OP_drop);
	assert_invalid(DW_OP_swap);
	assert_invalid(DW_OP_lit0, DW_OP_div);
	assert_invalid(DW_OP_lit0, DW_OP_mod);
	assert_invalid(DW_OP_breg6, 0);
	assert_invalid(DW_OP_bregx, 39, 0);
	assert_invalid(DW_OP_breg7, 9, DW_OP_deref);
	assert_invalid(DW_OP_breg7, 0x78, DW_OP_deref);
	assert_invalid(DW_OP_const2u, 1);
	assert_invalid(DW_OP_skip, 1, 0);
	assert_invalid(DW_OP_skip, 0xfc, 0xff);
	assert_invalid(DW_OP_skip, 0xfd, 0xff);
	assert_invalid(DW_OP_dup, DW_OP_skip, 0xfc, 0xff);
	assert_invalid(DW_OP_lit1, DW_OP_call_frame_cfa);
}

RUN_TESTS(CASE(constants_and_loads_follow_the_byte_order), CASE(the_cfa_and_registers_are_at_hand),
	  CASE(binary_operations_take_the_top_as_their_right_side), CASE(the_stack_can_be_rearranged),
	  CASE(branches_go_both_ways), CASE(faults_are_refused))
