/* What the unwinder knows of an architecture. Registers go by their DWARF numbers. */
#pragma once

#include "binary/cfi.h"

enum {
	NO_REGISTER = 0xff
};

struct arch {
	uint16_t machine; /* as in ELF */
	uint16_t kernel;  /* the machine whose kernel numbers the registers as they are here */
	uint8_t word_size;
	uint8_t stack_pointer;
	uint8_t frame_pointer;	    /* leads to a frame record, or NO_REGISTER if the convention has none */
	uint8_t cfa_bias;	    /* how far a frame's CFA lies above its caller's stack pointer */
	uint8_t link_register;	    /* where a call leaves the return address, or NO_REGISTER */
	uint8_t sampled_pc;	    /* the kernel's number for the program counter */
	uint32_t preserved;	    /* a bit for each general register that a call leaves as it was */
	uint64_t sample_mask;	    /* the registers to ask the kernel for */
	uint64_t code_address_mask; /* clears a return address's signature, or its Thumb bit */
	/* By the kernel's number. */
	struct arch_register {
		const char *name;
		uint8_t dwarf;
	} registers[34];
};

/* That of a kernel's processes whose words have this size. NULL if they cannot be unwound. */
const struct arch *arch_under(uint16_t kernel, unsigned word_size);

/* That of a kernel's 64-bit processes, or NULL. */
static inline const struct arch *arch_of(uint16_t kernel)
{
	return arch_under(kernel, 8);
}

/* As in a set of registers. 0 if there is no link register. */
static inline uint32_t arch_link_bit(const struct arch *arch)
{
	return arch->link_register == NO_REGISTER ? 0 : 1u << arch->link_register;
}

/* The registers of one frame, and the copy of the stack that its callers' registers are read from. */
struct unwind_state {
	uint64_t pc;
	uint64_t registers[CFI_REGISTERS];
	uint32_t known; /* a bit for each register */
	struct cursor stack;
	uint64_t stack_start;
	bool is_narrow; /* words have 32 bits */
	bool ran_out;	/* something beyond the copy's end was needed */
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

static ALWAYS_INLINE void unwind_state_set(struct unwind_state *state, unsigned number, uint64_t value)
{
	state->registers[number] = value;
	state->known |= 1u << number;
}

/* Reads a word of the stack. */
static ALWAYS_INLINE bool unwind_state_load(struct unwind_state *state, uint64_t address, uint64_t *value)
{
	struct cursor c = cursor_at(state->stack, address - state->stack_start);
	*value = UNLIKELY(state->is_narrow) ? cursor_u32(&c) : cursor_u64(&c);
	state->ran_out |= c.failed && address >= state->stack_start;
	return !c.failed;
}
