/* What a disassembler of any architecture says of an instruction. */
#pragma once

#include "base/cursor.h"
#include "base/text.h"

enum {
	MNEMONIC_WIDTH = 6 /* as in objdump */
};

struct instruction {
	uint32_t size; /* never 0; bytes that are no instruction count as one */
	bool is_call, is_jump, is_return;
	bool has_target;    /* the branch is direct, and its text ends where `address` belongs */
	bool has_reference; /* `address` is that of its operand in memory */
	uint64_t address;
};

/* Call it between the mnemonic, which starts at `start`, and the operands. */
static inline void instruction_add_gap(struct text *out, size_t start)
{
	text_add_repeated(out, ' ', 1 + MNEMONIC_WIDTH - MIN(out->len - start, MNEMONIC_WIDTH));
}
