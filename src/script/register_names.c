#include "script/register_names.h"

#include <stdio.h>

#include "unwind/arch.h"

/* What the unwinder does not know. A run has either a list of names, or a prefix for counting up. */
static const struct run {
	uint16_t machine;
	uint8_t first;
	const char *names;
	uint8_t count, start;
} runs[] = {
	{ EM_AARCH64, 46, "vg" },
	{ EM_ARM, 0, "r", 11 },
	{ EM_ARM, 11, "fp ip sp lr pc" },
	{ EM_PPC64, 0, "r", 32 },
	{ EM_PPC64, 32,
	  "nip msr orig_r3 ctr link xer ccr softe trap dar dsisr sier mmcra mmcr0 mmcr1 mmcr2 mmcr3 sier2 sier3 "
	  "pmc1 pmc2 pmc3 pmc4 pmc5 pmc6 sdar siar" },
	{ EM_RISCV, 0, "pc ra sp gp tp t0 t1 t2 s0 s1" },
	{ EM_RISCV, 10, "a", 8 },
	{ EM_RISCV, 18, "s", 10, 2 },
	{ EM_RISCV, 28, "t", 4, 3 },
	{ EM_LOONGARCH, 0, "PC" },
	{ EM_LOONGARCH, 1, "%r", 31, 1 },
	{ EM_MIPS, 0, "PC" },
	{ EM_MIPS, 1, "$", 25, 1 },
	{ EM_MIPS, 28, "$", 4, 28 },
};

#define NAME(number) out->by_number[number], sizeof(out->by_number[0])

static void apply_run(const struct run *run, struct register_names *out)
{
	for (unsigned i = 0; i < run->count; i++)
		snprintf(NAME(run->first + i), "%s%u", run->names, run->start + i);
	const char *word = run->count ? "" : run->names;
	for (unsigned number = run->first; *word; number++) {
		size_t size = strcspn(word, " ");
		snprintf(NAME(number), "%.*s", (int)size, word);
		word += size + (word[size] == ' ');
	}
}

void register_names_of(uint16_t machine, struct register_names *out)
{
	machine = machine == EM_386 ? EM_X86_64 : machine == EM_PPC ? EM_PPC64 : machine;
	const struct arch *arch = arch_of(machine);
	for (unsigned number = 0; number < ARRAY_LEN(out->by_number); number++) {
		const char *name =
			arch && number < ARRAY_LEN(arch->registers) ? arch->registers[number].name : NULL;
		/* Each of these takes two words. */
		if (machine == EM_X86_64 && number >= 32)
			snprintf(NAME(number), "XMM%u", (number - 32) / 2);
		else
			snprintf(NAME(number), "%s", name ? name : "unknown");
	}
	for (const struct run *run = runs; run < runs + ARRAY_LEN(runs); run++)
		if (run->machine == machine)
			apply_run(run, out);
}
