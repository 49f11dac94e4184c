/* What is remembered of threads' stacks, against programs that are made up here and so have known stacks. */
#include "support/check.h"
#include "support/random.h"
#include "unwind/history.h"

#define TOP UINT64_C(0x7fff00000000)

enum {
	TID = 7,
	WINDOW = 8,
	MAX_DEPTH = 64,
};

/* Outermost first. */
struct stack {
	struct call calls[MAX_DEPTH];
	size_t depth;
};

static void push(struct stack *stack, uint64_t pc, uint64_t registers)
{
	stack->calls[stack->depth] = (struct call){ TOP - 64 * stack->depth, pc, registers, (uint32_t)pc };
	stack->depth++;
}

/* Shows the innermost calls, as a copy would. Returns whether they were joined, which must be to the truth.
 */
static bool show(struct stack_memory *memory, const struct stack *stack)
{
	struct stack_history *history = stack_memory_find(memory, TID);
	struct call innermost[WINDOW];
	struct calls seen = { innermost, MIN(stack->depth, WINDOW) };
	for (size_t i = 0; i < seen.len; i++)
		innermost[i] = stack->calls[stack->depth - 1 - i];
	size_t hidden = stack->depth - seen.len;
	size_t outer = hidden ? stack_history_callers_of(history, &stack->calls[hidden], 0) : 0;
	for (size_t i = 0; i < outer; i++)
		assert_int_equal(history->open.items[i].pc, stack->calls[i].pc);
	if (outer)
		assert_int_equal(outer, hidden);
	if (outer || !hidden)
		stack_history_add_whole(history, &seen, outer);
	else
		stack_history_add_part(history, &seen, 0);
	return outer;
}

static void descend(struct stack_memory *memory, struct stack *stack, uint64_t registers)
{
	while (stack->depth < MAX_DEPTH) {
		push(stack, 1, registers);
		show(memory, stack);
	}
}

/* All frames are of one size and a few call sites recur, so only the samples in between tell ways apart. */
TEST(random_calls_and_returns)
{
	size_t joined = 0;
	for (uint64_t seed = 1; seed <= 200; seed++) {
		struct random random = { seed };
		AUTO(stack_memory_release) struct stack_memory memory = { 0 };
		struct stack stack = { 0 };
		for (unsigned sample = 0; sample < 200; sample++) {
			stack.depth -= random_below(&random, MIN(stack.depth, WINDOW / 2) + 1);
			for (unsigned calls = 1 + random_below(&random, WINDOW / 2);
			     calls-- && stack.depth < MAX_DEPTH;)
				push(&stack, 1 + random_below(&random, 1 + seed % 8), 0);
			joined += show(&memory, &stack);
		}
	}
	assert_true(joined > 4000);
}

TEST(registers_count_until_they_are_seen_to_vary)
{
	AUTO(stack_memory_release) struct stack_memory memory = { 0 };
	struct stack stack = { 0 };
	descend(&memory, &stack, 0x0101);
	stack.depth = 0;
	for (size_t i = 0; i < WINDOW; i++)
		push(&stack, 1, 0x0102);
	show(&memory, &stack);
	descend(&memory, &stack, 0x0102);
	struct stack_history *history = stack_memory_find(&memory, TID);
	struct call call = stack.calls[20];
	call.registers = 0x0103;
	assert_int_equal(stack_history_callers_of(history, &call, 0), 20);
	assert_int_equal(stack_history_callers_of(history, &call, call.sp + 64), 20);
	assert_int_equal(stack_history_callers_of(history, &call, call.sp + 80), 0);
	call.registers = 0x0202;
	assert_int_equal(stack_history_callers_of(history, &call, 0), 0);
}

TEST(other_code_and_other_threads)
{
	AUTO(stack_memory_release) struct stack_memory memory = { 0 };
	struct stack stack = { 0 };
	descend(&memory, &stack, 0);
	struct call remapped = stack.calls[20];
	remapped.frame++;
	assert_int_equal(stack_history_callers_of(stack_memory_find(&memory, TID), &remapped, 0), 0);
	int32_t neighbour = TID + ARRAY_LEN(memory.buckets);
	assert_int_equal(stack_history_callers_of(stack_memory_find(&memory, neighbour), &stack.calls[20], 0),
			 0);
	stack_memory_forget(&memory, neighbour);
	assert_true(show(&memory, &stack));
	stack_memory_forget(&memory, TID);
	assert_int_equal(memory.size, 0);
	assert_false(show(&memory, &stack));
}

/* Pruning keeps the open calls, and that one of them is ambiguous. */
TEST(a_thread_takes_bounded_memory)
{
	for (uint64_t second_way = 1; second_way <= 2; second_way++) {
		AUTO(stack_memory_release) struct stack_memory memory = { 0 };
		struct stack stack = { 0 };
		push(&stack, second_way, 0);
		descend(&memory, &stack, 0);
		for (uint64_t pc = 10; pc < 200000; pc++) {
			stack.depth = 0;
			push(&stack, 1000000, 0);
			push(&stack, pc, 0);
			show(&memory, &stack);
			if (pc == 10) {
				stack.depth = 0;
				descend(&memory, &stack, 0);
			}
		}
		assert_true(memory.size < MIB(2));
		stack.depth = 0;
		descend(&memory, &stack, 0);
		assert_int_equal(show(&memory, &stack), second_way == 1);
	}
}

TEST(all_threads_take_bounded_memory)
{
	AUTO(stack_memory_release) struct stack_memory memory = { 0 };
	static struct call calls[4000];
	for (size_t i = 0; i < ARRAY_LEN(calls); i++)
		calls[i] = (struct call){ 64 * i };
	for (int32_t tid = 1; tid < 400; tid++) {
		stack_history_add_whole(stack_memory_find(&memory, tid),
					&(struct calls){ calls, ARRAY_LEN(calls) }, 0);
		assert_true(memory.size < MIB(65));
	}
}

RUN_TESTS(CASE(random_calls_and_returns), CASE(registers_count_until_they_are_seen_to_vary),
	  CASE(other_code_and_other_threads), CASE(a_thread_takes_bounded_memory),
	  CASE(all_threads_take_bounded_memory))
