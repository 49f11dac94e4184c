#include "trace/term.h"

// NOLINTBEGIN(misc-no-recursion): a term's height is limited

struct cursor term_bytes(const struct term *term, struct trace_sample *sample)
{
	struct cursor bytes = trace_field_bytes(term->field, sample->raw);
	sample->is_short |= bytes.failed;
	return bytes;
}

static uint64_t compare(const struct term *term, uint64_t a, uint64_t b)
{
	struct c_type type = c_type_common(term->operands[0]->type, term->operands[1]->type);
	a = c_type_convert(type, a);
	b = c_type_convert(type, b);
	int order = type.is_signed ? COMPARE((int64_t)a, (int64_t)b) : COMPARE(a, b);
	switch (term->kind) {
	case TERM_EQUAL:
		return order == 0;
	case TERM_UNEQUAL:
		return order != 0;
	case TERM_LESS:
		return order < 0;
	case TERM_GREATER:
		return order > 0;
	case TERM_AT_MOST:
		return order <= 0;
	default:
		return order >= 0;
	}
}

static uint64_t divide(const struct term *term, uint64_t a, uint64_t b, struct trace_sample *sample)
{
	a = c_type_convert(term->type, a);
	b = c_type_convert(term->type, b);
	sample->is_undefined |= !b;
	if (!b)
		return 0;
	uint64_t quotient = !term->type.is_signed ? a / b
			    : b == UINT64_MAX	  ? -a
						  : (uint64_t)((int64_t)a / (int64_t)b);
	return term->kind == TERM_DIVIDE ? quotient : a - quotient * b;
}

static uint64_t combine(const struct term *term, uint64_t a, uint64_t b, struct trace_sample *sample)
{
	switch (term->kind) {
	case TERM_SHIFT_LEFT:
	case TERM_SHIFT_RIGHT:
		sample->is_undefined |= b >= 64;
		if (term->kind == TERM_SHIFT_LEFT)
			return a << b % 64;
		return term->type.is_signed ? (uint64_t)((int64_t)a >> b % 64) : a >> b % 64;
	case TERM_BIT_OR:
		return a | b;
	case TERM_BIT_XOR:
		return a ^ b;
	case TERM_BIT_AND:
		return a & b;
	case TERM_ADD:
		return a + b;
	case TERM_SUBTRACT:
		return a - b;
	case TERM_MULTIPLY:
		return a * b;
	case TERM_DIVIDE:
	case TERM_REMAINDER:
		return divide(term, a, b, sample);
	default:
		return compare(term, a, b);
	}
}

static uint64_t element(const struct term *term, struct trace_sample *sample)
{
	struct cursor bytes = term_bytes(term->operands[0], sample);
	cursor_take(&bytes, term_number(term->operands[1], sample), term->type.size);
	uint64_t value = cursor_uint(&bytes, term->type.size);
	sample->is_undefined |= bytes.failed;
	return value;
}

static uint64_t compute(const struct term *term, struct trace_sample *sample)
{
	const struct term *const *operands = term->operands;
	switch (term->kind) {
	case TERM_CONSTANT:
		return term->constant;
	case TERM_FIELD:
	case TERM_SIZE: {
		struct cursor bytes = term_bytes(term, sample);
		return term->kind == TERM_SIZE ? cursor_left(&bytes) : cursor_uint(&bytes, term->field->size);
	}
	case TERM_ELEMENT:
		return element(term, sample);
	case TERM_CAST:
		return term_number(operands[0], sample);
	case TERM_CHOICE:
		return term_number(operands[term_number(operands[0], sample) ? 1 : 2], sample);
	case TERM_OR:
		return term_number(operands[0], sample) || term_number(operands[1], sample);
	case TERM_AND:
		return term_number(operands[0], sample) && term_number(operands[1], sample);
	default:
		return combine(term, term_number(operands[0], sample), term_number(operands[1], sample),
			       sample);
	}
}

uint64_t term_number(const struct term *term, struct trace_sample *sample)
{
	return c_type_convert(term->type, compute(term, sample));
}

// NOLINTEND(misc-no-recursion)
