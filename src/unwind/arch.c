#include "unwind/arch.h"

#define I386                                                                                                 \
	.machine = EM_386, .word_size = 4, .stack_pointer = 4, .frame_pointer = 5,                           \
	.link_register = NO_REGISTER, .sampled_pc = 8, .preserved = 0xe8, .code_address_mask = UINT32_MAX,   \
	.registers = { { "AX", 0 }, { "BX", 3 }, { "CX", 1 }, { "DX", 2 }, { "SI", 6 },                      \
		       { "DI", 7 }, { "BP", 5 }, { "SP", 4 }, { "IP", 8 } }

/* Its compilers and instruction sets agree on no frame record. */
#define ARM                                                                                                  \
	.machine = EM_ARM, .word_size = 4, .stack_pointer = 13, .frame_pointer = NO_REGISTER,                \
	.link_register = 14, .preserved = 0xff0, .code_address_mask = UINT32_MAX - 1
#define ARM_CORE                                                                                             \
	{ "r0", 0 }, { "r1", 1 }, { "r2", 2 }, { "r3", 3 }, { "r4", 4 }, { "r5", 5 }, { "r6", 6 },           \
		{ "r7", 7 }, { "r8", 8 }, { "r9", 9 }, { "r10", 10 }, { "fp", 11 }, { "ip", 12 },            \
		{ "sp", 13 },                                                                                \
	{                                                                                                    \
		"lr", 14                                                                                     \
	}

static const struct arch architectures[] = {
	{
		.machine = EM_X86_64,
		.kernel = EM_X86_64,
		.word_size = 8,
		.preserved = 0xf048,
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
		.kernel = EM_AARCH64,
		.word_size = 8,
		.preserved = 0x3ff80000,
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
		.kernel = EM_S390,
		.word_size = 8,
		.preserved = 0x3fc0,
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
	{ I386, .kernel = EM_386, .sample_mask = 0xfff },
	{ I386, .kernel = EM_X86_64, .sample_mask = 0xff0fff },
	{ ARM, .kernel = EM_ARM, .sampled_pc = 15, .sample_mask = 0xffff, .registers = { ARM_CORE } },
	{ ARM, .kernel = EM_AARCH64, .sampled_pc = 32, .sample_mask = BIT(33) - 1,
	  .registers = { ARM_CORE, [30] = { "lr", 14 }, { "sp", 13 } } },
};

const struct arch *arch_under(uint16_t kernel, unsigned word_size)
{
	for (size_t i = 0; i < ARRAY_LEN(architectures); i++)
		if (architectures[i].kernel == kernel && architectures[i].word_size == word_size)
			return &architectures[i];
	return NULL;
}
