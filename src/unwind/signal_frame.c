#include "unwind/signal_frame.h"

/* From the kernel's ABI: a siginfo_t, and then a ucontext_t. */
enum {
	REGISTERS_AT = 312,  /* x0 to x30, sp and pc */
	EXTENSIONS_AT = 592, /* the first holds the floating-point registers */
	SMALLEST_FRAME = EXTENSIONS_AT + 4096,
	FPSIMD_MAGIC = 0x46508001,
};

static struct cursor stack_at(const struct unwind_state *state, uint64_t address)
{
	return cursor_at(state->stack, address - state->stack_start);
}

bool arm64_is_at_signal_frame(const struct arch *arch, const struct unwind_state *state)
{
	uint64_t frame = state->registers[arch->stack_pointer];
	uint64_t record = unwind_state_get(state, arch->frame_pointer);
	struct cursor extension = stack_at(state, frame + EXTENSIONS_AT);
	if (record < frame + SMALLEST_FRAME || cursor_u32(&extension) != FPSIMD_MAGIC)
		return false;
	/* The record repeats the interrupted frame pointer and link register. */
	struct cursor saved = stack_at(state, frame + REGISTERS_AT + sizeof(uint64_t) * arch->frame_pointer);
	struct cursor repeated = stack_at(state, record);
	const uint8_t *first = cursor_take(&saved, 2, 8), *second = cursor_take(&repeated, 2, 8);
	return first && second && !memcmp(first, second, 16);
}

bool arm64_leave_signal_frame(const struct arch *arch, struct unwind_state *state)
{
	struct cursor saved = stack_at(state, state->registers[arch->stack_pointer] + REGISTERS_AT);
	for (unsigned number = 0; number < CFI_REGISTERS; number++)
		state->registers[number] = cursor_u64(&saved);
	state->known = UINT32_MAX;
	state->pc = cursor_u64(&saved);
	return !saved.failed;
}
