/* From the registers of one frame to those of its caller. */
#pragma once

#include "perfdata/sample.h"
#include "unwind/rules.h"

/* Takes the state of the innermost frame from a sample. False if that has no program counter. */
bool step_begin(const struct arch *arch, const struct sample_tail *sample, struct unwind_state *state);

/*
 * On arm64 a frame record may lie anywhere in its frame, so a step through one gives only a lower bound of
 * the caller's stack pointer. The caller's own record, if it keeps one, gives the value.
 */
MUST_CHECK bool step_find_stack_pointer(const struct arch *arch, const struct rule *rule,
					struct unwind_state *state);

MUST_CHECK bool step_unusual(const struct arch *arch, const struct rule *rule, struct unwind_state *state);

/* Nearly always the saved registers are native words that all lie in the copy, which is checked once. */
static ALWAYS_INLINE bool step_restore_at_once(const struct rule *rule, uint64_t cfa,
					       struct unwind_state *state)
{
	struct cursor c = cursor_at(state->stack, cfa + (uint64_t)rule->lowest - state->stack_start);
	const uint8_t *lowest =
		cursor_take(&c, (uint64_t)((int64_t)rule->highest - rule->lowest) + sizeof(uint64_t), 1);
	if (UNLIKELY(!lowest || c.swap || state->is_narrow ||
		     cfa + (uint64_t)rule->lowest < state->stack_start))
		return false;
	for (const struct saved_register *saved = rule->saved, *end = saved + rule->saved_count; saved < end;
	     saved++)
		memcpy(&state->registers[saved->number], lowest + ((int64_t)saved->offset - rule->lowest),
		       sizeof(uint64_t));
	state->known |= rule->saved_mask;
	return true;
}

MUST_CHECK bool step_restore_each(const struct rule *rule, uint64_t cfa, struct unwind_state *state);

static ALWAYS_INLINE bool step_simple(const struct arch *arch, const struct rule *rule,
				      struct unwind_state *state)
{
	if (UNLIKELY(!unwind_state_has(state, rule->cfa_register)))
		return false;
	uint64_t cfa = state->registers[rule->cfa_register] + (uint64_t)rule->cfa_offset;
	unwind_state_set(state, arch->stack_pointer, cfa - arch->cfa_bias); /* unless it is among the saved */
	if (UNLIKELY(!step_restore_at_once(rule, cfa, state)) && !step_restore_each(rule, cfa, state))
		return false;
	state->known &= ~rule->undefined;
	state->pc = state->registers[rule->return_register];
	return unwind_state_has(state, rule->return_register);
}

/* After a failure the registers are spoilt, and `ran_out` tells whether a larger copy would have helped. */
static ALWAYS_INLINE bool step(const struct arch *arch, const struct rule *rule, struct unwind_state *state)
{
	state->ran_out = false;
	return LIKELY(rule->kind == RULE_SIMPLE) ? step_simple(arch, rule, state)
						 : step_unusual(arch, rule, state);
}

/* After a step that ran out: the stack pointer that it would have given, or 0 if that is not known. */
static inline uint64_t step_caller_sp(const struct arch *arch, const struct rule *rule,
				      const struct unwind_state *state)
{
	/* A convention with a bias saves the stack pointer itself. */
	return rule->kind == RULE_SIMPLE && !arch->cfa_bias ? state->registers[arch->stack_pointer] : 0;
}
