/* When a thread's top is known, and when it is given up. */
#include "kernel/stack_tops.h"
#include "support/check.h"

enum {
	TID = 7,
	WORD = 0x401000,
};

#define TOP UINT64_C(0x7fff00000000)

static uint64_t after_noting(struct stack_tops *tops, int32_t tid, uint64_t address)
{
	stack_tops_note(tops, tid, (struct stack_top){ address, WORD });
	return stack_tops_find(tops, tid).address;
}

TEST(the_program_takes_over_from_the_dynamic_linker)
{
	struct stack_tops tops = { 0 };
	assert_int_equal(stack_tops_find(&tops, TID).address, 0);
	assert_int_equal(after_noting(&tops, TID, TOP), TOP);
	assert_int_equal(after_noting(&tops, TID, TOP - 16), TOP - 16);
	stack_tops_note(&tops, TID, (struct stack_top){ TOP - 16, WORD + 1 });
	assert_int_equal(stack_tops_find(&tops, TID).word, WORD + 1);
}

TEST(a_thread_with_several_stacks_has_no_top_until_it_starts_anew)
{
	struct stack_tops tops = { 0 };
	after_noting(&tops, TID, TOP);
	assert_int_equal(after_noting(&tops, TID, TOP - KIB(4)), 0);
	assert_int_equal(after_noting(&tops, TID, TOP), 0);
	stack_tops_forget(&tops, TID);
	assert_int_equal(after_noting(&tops, TID, TOP), TOP);
	stack_tops_forget(&tops, TID);
	assert_int_equal(stack_tops_find(&tops, TID).address, 0);
}

TEST(only_a_cut_that_the_top_has_caused_ends_it)
{
	struct stack_tops tops = { 0 };
	after_noting(&tops, TID, TOP);
	stack_tops_note_cut(&tops, TID, TOP - KIB(64));
	assert_int_equal(stack_tops_find(&tops, TID).address, TOP);
	stack_tops_note_cut(&tops, TID, TOP + KEPT_FROM_TOP);
	assert_int_equal(after_noting(&tops, TID, TOP), 0);
}

TEST(threads_that_share_a_place_are_not_taken_for_one)
{
	struct stack_tops tops = { 0 };
	int32_t other = TID + (int32_t)ARRAY_LEN(tops.places);
	after_noting(&tops, TID, TOP);
	assert_int_equal(after_noting(&tops, other, TOP - MIB(8)), TOP - MIB(8));
	stack_tops_forget(&tops, TID);
	assert_int_equal(stack_tops_find(&tops, other).address, TOP - MIB(8));
}

RUN_TESTS(CASE(the_program_takes_over_from_the_dynamic_linker),
	  CASE(a_thread_with_several_stacks_has_no_top_until_it_starts_anew),
	  CASE(only_a_cut_that_the_top_has_caused_ends_it),
	  CASE(threads_that_share_a_place_are_not_taken_for_one))
