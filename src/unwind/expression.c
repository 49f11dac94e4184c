#include "unwind/expression.h"

#include <dwarf.h>

enum {
	MAX_DEPTH = 32,
	MAX_STEPS = 1000
};

/* Any fault fails the `code` cursor. */
struct evaluator {
	struct cursor code, whole;
	struct unwind_state *state;
	uint64_t stack[MAX_DEPTH];
	unsigned depth;
};

static uint64_t fail(struct evaluator *e)
{
	cursor_fail(&e->code);
	return 0;
}

static unsigned word_size(const struct evaluator *e)
{
	return e->state->is_narrow ? 4 : 8;
}

static int64_t as_signed(const struct evaluator *e, uint64_t value)
{
	return e->state->is_narrow ? (int32_t)value : (int64_t)value;
}

static void push(struct evaluator *e, uint64_t value)
{
	if (e->depth < MAX_DEPTH)
		e->stack[e->depth++] = e->state->is_narrow ? (uint32_t)value : value;
	else
		fail(e);
}

static uint64_t pop(struct evaluator *e)
{
	return e->depth ? e->stack[--e->depth] : fail(e);
}

static uint64_t peek(struct evaluator *e, unsigned below_top)
{
	return below_top < e->depth ? e->stack[e->depth - 1 - below_top] : fail(e);
}

static uint64_t register_plus_offset(struct evaluator *e, uint64_t number)
{
	uint64_t offset = (uint64_t)cursor_sleb(&e->code);
	return unwind_state_has(e->state, number) ? e->state->registers[number] + offset : fail(e);
}

static uint64_t load(struct evaluator *e, unsigned size)
{
	uint64_t value;
	if (size < 1 || size > word_size(e) || !unwind_state_load(e->state, pop(e), &value))
		return fail(e);
	if (e->state->stack.swap != HOST_BIG_ENDIAN)
		return value >> 8 * (word_size(e) - size);
	return value & UINT64_MAX >> (64 - 8 * size);
}

static uint64_t combine(struct evaluator *e, uint8_t op, uint64_t a, uint64_t b)
{
	int64_t left = as_signed(e, a), right = as_signed(e, b);
	switch (op) {
	case DW_OP_and:
		return a & b;
	case DW_OP_or:
		return a | b;
	case DW_OP_xor:
		return a ^ b;
	case DW_OP_plus:
		return a + b;
	case DW_OP_minus:
		return a - b;
	case DW_OP_mul:
		return a * b;
	case DW_OP_div:
		return !b ? fail(e) : right == -1 ? -a : (uint64_t)(left / right);
	case DW_OP_mod:
		return b ? a % b : fail(e);
	case DW_OP_shl:
		return b < 64 ? a << b : 0;
	case DW_OP_shr:
		return b < 64 ? a >> b : 0;
	case DW_OP_shra:
		return (uint64_t)(left >> MIN(b, 63));
	case DW_OP_eq:
		return left == right;
	case DW_OP_ne:
		return left != right;
	case DW_OP_lt:
		return left < right;
	case DW_OP_le:
		return left <= right;
	case DW_OP_gt:
		return left > right;
	case DW_OP_ge:
		return left >= right;
	default:
		return fail(e);
	}
}

/* The constants come in pairs, unsigned then signed, of 1, 2, 4 and 8 bytes. */
static uint64_t constant(struct evaluator *e, unsigned index)
{
	unsigned size = 1u << index / 2, spare = 64 - 8 * size;
	uint64_t value = cursor_uint(&e->code, size);
	return index % 2 ? (uint64_t)((int64_t)(value << spare) >> spare) : value;
}

/* The value that an operation pushes. */
static uint64_t compute(struct evaluator *e, uint8_t op)
{
	if (op >= DW_OP_lit0 && op <= DW_OP_lit31)
		return op - (unsigned)DW_OP_lit0;
	if (op >= DW_OP_breg0 && op <= DW_OP_breg31)
		return register_plus_offset(e, op - (unsigned)DW_OP_breg0);
	if (op >= DW_OP_const1u && op <= DW_OP_const8s)
		return constant(e, op - (unsigned)DW_OP_const1u);
	switch (op) {
	case DW_OP_constu:
		return cursor_uleb(&e->code);
	case DW_OP_consts:
		return (uint64_t)cursor_sleb(&e->code);
	case DW_OP_bregx:
		return register_plus_offset(e, cursor_uleb(&e->code));
	case DW_OP_dup:
		return peek(e, 0);
	case DW_OP_over:
		return peek(e, 1);
	case DW_OP_pick:
		return peek(e, cursor_u8(&e->code));
	case DW_OP_deref:
		return load(e, word_size(e));
	case DW_OP_deref_size:
		return load(e, cursor_u8(&e->code));
	default:
		break;
	}
	uint64_t top = pop(e);
	switch (op) {
	case DW_OP_plus_uconst:
		return top + cursor_uleb(&e->code);
	case DW_OP_abs:
		return as_signed(e, top) < 0 ? -top : top;
	case DW_OP_neg:
		return -top;
	case DW_OP_not:
		return ~top;
	default:
		return combine(e, op, pop(e), top);
	}
}

/* Moves the top value below the next `count`. */
static void sink_top(struct evaluator *e, unsigned count)
{
	uint64_t top = peek(e, 0);
	if (e->depth <= count) {
		fail(e);
		return;
	}
	uint64_t *bottom = &e->stack[e->depth - 1 - count];
	memmove(bottom + 1, bottom, count * sizeof(*bottom));
	*bottom = top;
}

static void branch(struct evaluator *e, bool taken)
{
	int16_t distance = (int16_t)cursor_u16(&e->code);
	if (taken && !e->code.failed)
		e->code = cursor_at(e->whole, (uint64_t)(e->code.pos - e->whole.pos + distance));
}

bool expression_evaluate(struct cursor code, struct unwind_state *state, const uint64_t *cfa,
			 uint64_t *result)
{
	struct evaluator e = { .code = code, .whole = code, .state = state };
	if (cfa)
		push(&e, *cfa);
	for (unsigned steps = 0; cursor_left(&e.code); steps++) {
		uint8_t op = cursor_u8(&e.code);
		if (steps == MAX_STEPS)
			fail(&e);
		else if (op == DW_OP_drop)
			pop(&e);
		else if (op == DW_OP_swap || op == DW_OP_rot)
			sink_top(&e, op == DW_OP_swap ? 1 : 2);
		else if (op == DW_OP_skip || op == DW_OP_bra)
			branch(&e, op == DW_OP_skip || pop(&e));
		else if (op != DW_OP_nop)
			push(&e, compute(&e, op));
	}
	*result = pop(&e);
	return !e.code.failed;
}
