/* What the unwinder knows of an architecture. Registers go by their DWARF numbers. */
#pragma once

#include "binary/cfi.h"

enum {
	NO_REGISTER = 0xff
};

struct arch {
	uint16_t machine; /* as in ELF */
	uint8_t stack_pointer;
	uint8_t frame_pointer;	    /* leads to a frame record, or NO_REGISTER if the convention has none */
	uint8_t cfa_bias;	    /* how far a frame's CFA lies above its caller's stack pointer */
	uint8_t link_register;	    /* where a call leaves the return address, or NO_REGISTER */
	uint8_t sampled_pc;	    /* the kernel's number for the program counter */
	uint64_t sample_mask;	    /* the registers to ask the kernel for */
	uint64_t code_address_mask; /* clears the signature of a return address */
	/* By the kernel's number. */
	struct arch_register {
		const char *name;
		uint8_t dwarf;
	} registers[34];
};

/* NULL for an architecture that cannot be unwound. */
const struct arch *arch_of(uint16_t machine);

/* The registers of one frame, and the copy of the stack that its callers' registers are read from. */
struct unwind_state {
	uint64_t pc;
	uint64_t registers[CFI_REGISTERS];
	uint32_t known; /* a bit for each register */
	struct cursor stack;
	uint64_t stack_start;
	bool ran_out; /* something beyond the copy's end was needed */
};

static ALWAYS_INLINE bool unwind_state_has(const struct unwind_state *state, uint64_t number)
{
	return number < CFI_REGISTERS && state->known & BIT(number);
}

/* 0 for a register that is not known. */
static ALWAYS_INLINE uint64_t unwind_state_get(const struct unwind_state *state, uint64_t number)
{
	return unwind_state_has(state, number) ? state->registers[number] : 0;
}

static ALWAYS_INLINE bool unwind_state_load(struct unwind_state *state, uint64_t address, uint64_t *value)
{
	struct cursor c = cursor_at(state->stack, address - state->stack_start);
	*value = cursor_u64(&c);
	state->ran_out |= c.failed && address >= state->stack_start;
	return !c.failed;
}
