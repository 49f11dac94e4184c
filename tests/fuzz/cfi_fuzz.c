/* Call frame information, from its bytes to whole walks over a stack that is full of return addresses. */
#include <dwarf.h>
#include <sys/mman.h>

#include "fuzz.h"
#include "support/elf_image.h"
#include "support/scratch.h"
#include "support/unwind_rig.h"
#include "unwind/arch.h"

#define BASE UINT64_C(0x550000000000)
#define STACK UINT64_C(0x7ffff0000000)

enum {
	FUNCTIONS = 4
};

static const uint16_t machines[] = { EM_X86_64, EM_AARCH64, EM_S390 };

/* The first byte chooses the machine and the section, and the rest is that section. Returns the longest walk.
 */
static size_t unwind(const uint8_t *data, size_t size)
{
	AUTO(elf_image_release) struct elf_image image = { machines[*data / 2 % ARRAY_LEN(machines)],
							   *data % 2 };
	bytes_add(&image.cfi, data + 1, size - 1);
	AUTO(bytes_release) struct bytes file = { 0 };
	elf_image_write(&image, &file);
	AUTO(rig_release) struct rig rig = rig_new(image.machine);
	rig_map(&rig, (struct mmap_record){ .start = BASE,
					    .size = 0x1000,
					    .protection = PROT_EXEC,
					    .path = scratch_write("input", file.text.data, file.text.len) });
	uint64_t stack[128];
	for (unsigned i = 0; i < ARRAY_LEN(stack); i++)
		stack[i] = i % 4 ? BASE + image_function(i % 7 % FUNCTIONS) + i % 16 + 1
				 : STACK + UINT64_C(8) * i + 32;
	size_t longest = 0;
	for (unsigned start = 0; start < 2 * FUNCTIONS; start++) {
		const struct arch *arch = arch_of(image.machine);
		struct rig_sample sample = { .stack = cursor_over(stack, sizeof(stack) >> start % 2, false),
					     .joins = true };
		for (unsigned i = 0; i < ARRAY_LEN(sample.registers); i++)
			sample.registers[i] =
				arch->registers[i].dwarf == arch->link_register ? stack[1] : STACK;
		sample.registers[arch->sampled_pc] = BASE + image_function(start / 2) + 12;
		struct backtrace found = rig_unwind(&rig, &sample);
		REQUIRE(found.depth && found.depth <= RIG_MAX_FRAMES && found.end != STACK_UNJUDGED);
		for (size_t i = 0; i < found.depth; i++)
			REQUIRE(found.addresses[i] - BASE <= 0x1000);
		longest = MAX(longest, found.depth);
	}
	return longest;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size)
		unwind(data, size);
	return 0;
}

static void add_seed(struct seeds *seeds, uint8_t kind, uint8_t sp, uint8_t returns)
{
	AUTO(elf_image_release) struct elf_image image = { machines[kind / 2], kind % 2 };
	elf_image_describe(&image, 0, SPAN(DW_CFA_def_cfa_offset, 0xb0, 1, DW_CFA_offset | returns, 1));
	elf_image_describe(&image, 1,
			   SPAN(DW_CFA_advance_loc | 1, DW_CFA_def_cfa_offset, 0xc0, 1,
				DW_CFA_offset | returns, 1, DW_CFA_offset | 6, 2, DW_CFA_remember_state,
				DW_CFA_advance_loc1, 4, DW_CFA_register, 3, 4, DW_CFA_restore_state));
	elf_image_describe_signal_frame(&image, 2,
					SPAN(DW_CFA_def_cfa_expression, 3, DW_OP_breg0 + sp, 0, DW_OP_deref,
					     DW_CFA_expression, returns, 2, DW_OP_breg0 + sp, 8));
	elf_image_describe(&image, 3, SPAN(DW_CFA_undefined, returns));
	seeds_add(seeds, &kind, 1);
	text_add(vec_last(seeds), image.cfi.text.data, image.cfi.text.len);
	REQUIRE(unwind((const uint8_t *)vec_last(seeds)->data, vec_last(seeds)->len) > 1);
}

unsigned fuzz_prepare(struct seeds *seeds)
{
	for (uint8_t section = 0; section < 2; section++) {
		add_seed(seeds, section, 7, 16);
		add_seed(seeds, 2 + section, 31, 30);
		add_seed(seeds, 4 + section, 15, 14);
	}
	return 2000;
}
