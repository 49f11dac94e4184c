#include "unwind/arch.h"

static const struct arch architectures[] = {
	{
		.machine = EM_X86_64,
		.stack_pointer = 7,
		.frame_pointer = 6,
		.link_register = NO_REGISTER,
		.sampled_pc = 8,
		.sample_mask = 0xff0fff, /* the kernel refuses the data segment registers */
		.code_address_mask = UINT64_MAX,
		.registers = { { "AX", 0 },	      { "BX", 3 },
			       { "CX", 2 },	      { "DX", 1 },
			       { "SI", 4 },	      { "DI", 5 },
			       { "BP", 6 },	      { "SP", 7 },
			       { "IP", 16 },	      { "FLAGS", NO_REGISTER },
			       { "CS", NO_REGISTER }, { "SS", NO_REGISTER },
			       { "DS", NO_REGISTER }, { "ES", NO_REGISTER },
			       { "FS", NO_REGISTER }, { "GS", NO_REGISTER },
			       { "R8", 8 },	      { "R9", 9 },
			       { "R10", 10 },	      { "R11", 11 },
			       { "R12", 12 },	      { "R13", 13 },
			       { "R14", 14 },	      { "R15", 15 } },
	},
	{
		.machine = EM_AARCH64,
		.stack_pointer = 31,
		.frame_pointer = 29,
		.link_register = 30,
		.sampled_pc = 32,
		.sample_mask = BIT(33) - 1,
		.code_address_mask = BIT(48) - 1,
		.registers = { { "x0", 0 },	     { "x1", 1 },   { "x2", 2 },   { "x3", 3 },
			       { "x4", 4 },	     { "x5", 5 },   { "x6", 6 },   { "x7", 7 },
			       { "x8", 8 },	     { "x9", 9 },   { "x10", 10 }, { "x11", 11 },
			       { "x12", 12 },	     { "x13", 13 }, { "x14", 14 }, { "x15", 15 },
			       { "x16", 16 },	     { "x17", 17 }, { "x18", 18 }, { "x19", 19 },
			       { "x20", 20 },	     { "x21", 21 }, { "x22", 22 }, { "x23", 23 },
			       { "x24", 24 },	     { "x25", 25 }, { "x26", 26 }, { "x27", 27 },
			       { "x28", 28 },	     { "x29", 29 }, { "lr", 30 },  { "sp", 31 },
			       { "pc", NO_REGISTER } },
	},
	{
		.machine = EM_S390,
		.stack_pointer = 15,
		.frame_pointer = NO_REGISTER,
		.cfa_bias = 160, /* the caller provides the room in which registers are saved */
		.link_register = 14,
		.sampled_pc = 33, /* the address in the PSW */
		.sample_mask = BIT(34) - 1,
		.code_address_mask = UINT64_MAX,
		/* Leaf functions park general registers, even the stack pointer, in floating-point ones. */
		.registers = { { "R0", 0 },	     { "R1", 1 },    { "R2", 2 },
			       { "R3", 3 },	     { "R4", 4 },    { "R5", 5 },
			       { "R6", 6 },	     { "R7", 7 },    { "R8", 8 },
			       { "R9", 9 },	     { "R10", 10 },  { "R11", 11 },
			       { "R12", 12 },	     { "R13", 13 },  { "R14", 14 },
			       { "R15", 15 },	     { "FP0", 16 },  { "FP1", 20 },
			       { "FP2", 17 },	     { "FP3", 21 },  { "FP4", 18 },
			       { "FP5", 22 },	     { "FP6", 19 },  { "FP7", 23 },
			       { "FP8", 24 },	     { "FP9", 28 },  { "FP10", 25 },
			       { "FP11", 29 },	     { "FP12", 26 }, { "FP13", 30 },
			       { "FP14", 27 },	     { "FP15", 31 }, { "MASK", NO_REGISTER },
			       { "PC", NO_REGISTER } },
	},
};

const struct arch *arch_of(uint16_t machine)
{
	for (size_t i = 0; i < ARRAY_LEN(architectures); i++)
		if (architectures[i].machine == machine)
			return &architectures[i];
	return NULL;
}
