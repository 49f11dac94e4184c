/* x86 instructions, through Zydis, which is loaded only when it is needed. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"
#include "base/text.h"

#define X86_MAX_SIZE 15

enum x86_kind {
	X86_PLAIN,
	X86_CONDITIONAL,
	X86_JUMP,
	X86_CALL,
	X86_RETURN,
	/* The code does not say where these go. */
	X86_INDIRECT_JUMP,
	X86_INDIRECT_CALL,
	X86_FAR_CALL,
	X86_FAR_RETURN,
	X86_SYSTEM_CALL,
	X86_SYSTEM_RETURN,
	X86_INTERRUPT,
	X86_INTERRUPT_RETURN,
	X86_VM_ENTRY,
};

struct x86_instruction {
	uint8_t size; /* 0 if the bytes are no instruction */
	uint8_t kind;
	int32_t displacement; /* of a direct branch, from its end */
};

/* Threads may share it. */
struct x86;

MUST_CHECK struct wick_error *x86_open(struct x86 **out);
void x86_free(struct x86 *x86);
DEFINE_DROP(x86)

/* `bits` is 16, 32 or 64. */
struct x86_instruction x86_decode(const struct x86 *x86, struct cursor code, unsigned bits);
/* Appends the instruction in AT&T's syntax. Returns false, and adds nothing, if the bytes are none. */
bool x86_format(const struct x86 *x86, struct cursor code, unsigned bits, uint64_t address, struct text *out);
