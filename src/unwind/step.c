#include "unwind/step.h"

#include "unwind/expression.h"
#include "unwind/signal_frame.h"

enum {
	LARGEST_USUAL_FRAME = 2048
};

bool step_begin(const struct arch *arch, const struct sample_tail *sample, struct unwind_state *state)
{
	struct cursor values = sample->user_regs.values;
	state->known = 0;
	state->pc = 0;
	state->is_narrow = arch->word_size == 4;
	for (uint64_t mask = sample->user_regs.mask; mask; mask &= mask - 1) {
		unsigned number = (unsigned)__builtin_ctzll(mask);
		uint64_t value = cursor_u64(&values);
		value = state->is_narrow ? (uint32_t)value : value;
		if (number == arch->sampled_pc)
			state->pc = value;
		if (number < ARRAY_LEN(arch->registers) && arch->registers[number].name &&
		    arch->registers[number].dwarf != NO_REGISTER)
			unwind_state_set(state, arch->registers[number].dwarf, value);
	}
	state->stack = sample->stack;
	state->stack_start = unwind_state_get(state, arch->stack_pointer);
	return state->pc;
}

bool step_restore_each(const struct rule *rule, uint64_t cfa, struct unwind_state *state)
{
	for (unsigned i = 0; i < rule->saved_count; i++) {
		uint64_t slot = cfa + (uint64_t)rule->saved[i].offset, value;
		/* A slot below the stack pointer has been popped: compilers do not describe epilogues
		 * exactly. */
		if (UNLIKELY(slot < state->stack_start) && rule->saved[i].number != rule->return_register)
			continue;
		if (UNLIKELY(!unwind_state_load(state, slot, &value)))
			return false;
		unwind_state_set(state, rule->saved[i].number, value);
	}
	return true;
}

static bool evaluate(const struct cfi_row *row, const struct cfi_rule *rule, struct unwind_state *state,
		     const uint64_t *cfa, uint64_t *value)
{
	return expression_evaluate(cursor_over(rule->expression, (size_t)rule->value, row->swap), state, cfa,
				   value);
}

/* GCC keeps "saved where it points" as the frame pointer's rule after a realigned frame has popped it. */
static bool is_stale(const struct arch *arch, const struct cfi_row *row, unsigned number, uint64_t slot,
		     uint64_t cfa)
{
	return number == arch->frame_pointer && row->rules[number].kind == CFI_AT_EXPRESSION &&
	       !row->is_signal_frame && slot >= cfa;
}

static bool recover(const struct arch *arch, const struct cfi_row *row, unsigned number,
		    struct unwind_state *state, uint64_t cfa, uint64_t *value)
{
	const struct cfi_rule *rule = &row->rules[number];
	uint64_t source = rule->kind == CFI_IN_REGISTER ? (uint64_t)rule->value : number;
	switch (rule->kind) {
	case CFI_UNDEFINED:
		return false;
	case CFI_IS_OFFSET:
		*value = cfa + (uint64_t)rule->value;
		return true;
	case CFI_IS_EXPRESSION:
		return evaluate(row, rule, state, &cfa, value);
	case CFI_AT_OFFSET:
	case CFI_AT_EXPRESSION:
		*value = cfa + (uint64_t)rule->value;
		if (rule->kind == CFI_AT_EXPRESSION && !evaluate(row, rule, state, &cfa, value))
			return false;
		if ((*value >= state->stack_start && !is_stale(arch, row, number, *value, cfa)) ||
		    number == row->return_register)
			return unwind_state_load(state, *value, value);
		break; /* popped already */
	default:
		break;
	}
	*value = unwind_state_get(state, source);
	return unwind_state_has(state, source);
}

static bool step_general(const struct arch *arch, const struct cfi_row *row, struct unwind_state *state)
{
	uint64_t cfa, value;
	if (row->cfa.kind != CFI_IS_EXPRESSION && unwind_state_has(state, row->cfa_register))
		cfa = state->registers[row->cfa_register] + (uint64_t)row->cfa.value;
	else if (row->cfa.kind != CFI_IS_EXPRESSION || !evaluate(row, &row->cfa, state, NULL, &cfa))
		return false;
	struct unwind_state caller = *state;
	caller.known = 0;
	for (unsigned number = 0; number < CFI_REGISTERS; number++)
		if (recover(arch, row, number, state, cfa, &value))
			unwind_state_set(&caller, number, value);
	if (row->rules[arch->stack_pointer].kind == CFI_SAME)
		unwind_state_set(&caller, arch->stack_pointer, cfa - arch->cfa_bias);
	if (!unwind_state_has(&caller, row->return_register) ||
	    !unwind_state_has(&caller, arch->stack_pointer))
		return false;
	caller.pc = caller.registers[row->return_register];
	*state = caller;
	return true;
}

/* For code without CFI, such as a JIT's. The walk goes on only if this leads to code. */
static bool step_by_frame_pointer(const struct arch *arch, struct unwind_state *state)
{
	if (!unwind_state_has(state, arch->frame_pointer))
		return false;
	uint64_t record = state->registers[arch->frame_pointer], saved, return_address;
	if (record < state->registers[arch->stack_pointer] || !unwind_state_load(state, record, &saved) ||
	    !unwind_state_load(state, record + arch->word_size, &return_address)) {
		/* Nothing says that the register was a frame pointer, unless it points close by. */
		state->ran_out &= record - state->registers[arch->stack_pointer] < LARGEST_USUAL_FRAME;
		return false;
	}
	state->known = 0;
	unwind_state_set(state, arch->frame_pointer, saved);
	unwind_state_set(state, arch->stack_pointer, record + UINT64_C(2) * arch->word_size);
	state->pc = return_address;
	return return_address;
}

bool step_find_stack_pointer(const struct arch *arch, const struct rule *rule, struct unwind_state *state)
{
	if (rule->kind == RULE_NONE || rule->kind == RULE_SIGNAL ||
	    (rule->kind == RULE_SIMPLE && rule->cfa_register == arch->frame_pointer))
		return true;
	for (unsigned i = 0; rule->has_frame_record && i < rule->saved_count; i++) {
		if (rule->saved[i].number == arch->frame_pointer) {
			uint64_t cfa =
				state->registers[arch->frame_pointer] - (uint64_t)rule->saved[i].offset;
			unwind_state_set(state, arch->stack_pointer, cfa - (uint64_t)rule->cfa_offset);
			return true;
		}
	}
	return false;
}

bool step_unusual(const struct arch *arch, const struct rule *rule, struct unwind_state *state)
{
	if (rule->kind == RULE_SIGNAL)
		return arm64_leave_signal_frame(arch, state);
	return rule->kind == RULE_GENERAL ? step_general(arch, rule->row, state)
					  : step_by_frame_pointer(arch, state);
}
