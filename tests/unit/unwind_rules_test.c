/* The unwinder on made-up CFI and stacks: other machines, and what compilers here never emit. */
#include <dwarf.h>
#include <sys/mman.h>

#include "embedded/section.h"
#include "support/check.h"
#include "support/elf_image.h"
#include "support/scratch.h"
#include "support/unwind_rig.h"
#include "unwind/rules.h"

#define BASE UINT64_C(0x550000000000)
#define STACK UINT64_C(0x7ffff0000000)
#define SIGNATURE UINT64_C(0x002b000000000000)
#define JUNK UINT64_C(0xbad0)

enum {
	ARM_FP = 29,
	ARM_LR,
	ARM_SP,
	ARM_PC,
	X86_BP = 6,
	X86_SP,
	X86_PC,
	S390_R11 = 11,
	S390_R14 = 14,
	S390_SP,
	S390_F2 = 18,
	S390_F4 = 20,
	S390_PC = 33
};

enum function {
	START,	   /* has no caller */
	FRAMED,	   /* keeps a frame record; on arm64 at the bottom of 32 bytes */
	UNFRAMED,  /* takes 16 bytes, and leaves the frame pointer alone */
	LEAF,	   /* saves no return address; on arm64 it takes 16 bytes from its second instruction on */
	SIGNING,   /* like FRAMED, with a signed return address */
	MOVING,	   /* keeps the return address in register 3 */
	SIGRETURN, /* has the interrupted sp and pc at its sp */
	BARE,	   /* has no CFI */
};

static uint64_t entry(enum function function)
{
	return BASE + image_function(function);
}

static uint64_t in(enum function function)
{
	return entry(function) + 0x20;
}

static void describe_arm64(struct elf_image *image)
{
	elf_image_describe(image, START, SPAN(DW_CFA_undefined, 30));
	elf_image_describe(image, FRAMED,
			   SPAN(DW_CFA_advance_loc | 1, DW_CFA_def_cfa_offset, 32, DW_CFA_offset | 29, 4,
				DW_CFA_offset | 30, 3, DW_CFA_offset_extended, 72, 2, /* d8 */
				DW_CFA_advance_loc | 3, DW_CFA_remember_state, DW_CFA_restore | 30,
				DW_CFA_restore | 29, DW_CFA_def_cfa_offset, 0, DW_CFA_advance_loc | 1,
				DW_CFA_restore_state));
	elf_image_describe(image, UNFRAMED, SPAN(DW_CFA_def_cfa_offset, 16, DW_CFA_offset | 30, 2));
	elf_image_describe(image, LEAF, SPAN(DW_CFA_advance_loc | 1, DW_CFA_def_cfa_offset, 16));
	elf_image_describe(image, SIGNING,
			   SPAN(DW_CFA_advance_loc | 1, DW_CFA_AARCH64_negate_ra_state,
				DW_CFA_advance_loc | 1, DW_CFA_def_cfa_offset, 32, DW_CFA_offset | 29, 4,
				DW_CFA_offset | 30, 3));
	elf_image_describe(image, MOVING, SPAN(DW_CFA_register, 30, 3));
}

static void describe_x86(struct elf_image *image)
{
	elf_image_describe(image, START, SPAN(DW_CFA_undefined, 16));
	elf_image_describe(image, FRAMED, SPAN(DW_CFA_def_cfa, 6, 16, DW_CFA_offset | 6, 2));
	elf_image_describe(image, UNFRAMED, SPAN(DW_CFA_def_cfa_offset, 16));
	elf_image_describe(image, LEAF, SPAN(DW_CFA_same_value, 16));
	elf_image_describe_signal_frame(image, SIGRETURN,
					SPAN(DW_CFA_def_cfa_expression, 3, DW_OP_breg7, 0, DW_OP_deref,
					     DW_CFA_expression, 16, 2, DW_OP_breg7, 8));
}

/* Each function saves into its caller's frame: r11, r14 and r15 go to words 11, 14 and 15 of it. */
static void describe_s390x(struct elf_image *image)
{
	elf_image_describe(image, START, SPAN(DW_CFA_undefined, 14));
	elf_image_describe(image, FRAMED,
			   SPAN(DW_CFA_offset | 11, 9, DW_CFA_offset | 14, 6, DW_CFA_offset | 15, 5,
				DW_CFA_def_cfa, 11, 0xc0, 2)); /* 320 */
	elf_image_describe(image, UNFRAMED, SPAN(DW_CFA_offset | 14, 6, DW_CFA_def_cfa_offset, 0xc0, 2));
	elf_image_describe(image, LEAF, SPAN(DW_CFA_nop));
	/* r15 is in f2 and r11 in f4. */
	elf_image_describe(
		image, MOVING,
		SPAN(DW_CFA_register, 15, 17, DW_CFA_register, 11, 18, DW_CFA_def_cfa_offset, 0xb0, 1));
	elf_image_describe(image, SIGNING, SPAN(DW_CFA_register, 14, 3));
}

struct scene {
	uint16_t machine;
	uint64_t pc, fp, lr, x3, f2, f4;
	uint64_t stack[640];
	size_t copied;		  /* words; 0 for all */
	uint64_t kernel_chain[8]; /* up to the first zero */
	uint32_t max_frames;
};

static struct rig rig_over(uint16_t machine, const char *path)
{
	struct rig rig = rig_new(machine);
	rig_map(&rig,
		(struct mmap_record){ .start = BASE, .size = 0x1000, .protection = PROT_EXEC, .path = path });
	return rig;
}

/* The rows that `first` has used, by way of a recording's section, give the same without the binary. */
static void check_embedded(const struct rig *first, const char *path, const struct rig_sample *sample,
			   const struct backtrace *expected)
{
	AUTO(rule_book_release) struct rule_book book = { arch_of(first->elf_machine),
							  first->machine->catalog };
	AUTO(embedded_release) struct embedded written = { 0 }, read = { 0 };
	AUTO(text_release) struct text section = { 0 };
	rule_book_harvest(&book, &written);
	assert_ok(embedded_encode(&written, &section));
	assert_ok(embedded_decode(&read, cursor_over(section.data, section.len, false), 0));
	require(!unlink(path));
	AUTO(rig_release) struct rig rig = rig_over(first->elf_machine, path);
	unwinder_use_embedded(rig.unwinder, &read);
	struct backtrace found = rig_unwind(&rig, sample);
	assert_memory_equal(found.addresses, expected->addresses, sizeof(found.addresses));
	assert_int_equal(found.end, expected->end);
}

static struct backtrace unwind(const struct scene *scene, bool big_endian, bool uses_debug_frame)
{
	bool is_arm = scene->machine == EM_AARCH64, is_s390 = scene->machine == EM_S390;
	AUTO(elf_image_release) struct elf_image image = { scene->machine, uses_debug_frame, { big_endian } };
	(is_arm ? describe_arm64 : is_s390 ? describe_s390x : describe_x86)(&image);
	AUTO(bytes_release) struct bytes file = { 0 }, stack = { big_endian }, chain = { big_endian };
	elf_image_write(&image, &file);
	const char *path = scratch_write("image", file.text.data, file.text.len);
	AUTO(rig_release) struct rig rig = rig_over(scene->machine, path);
	bytes_words(&stack, 8, scene->stack, scene->copied ? scene->copied : ARRAY_LEN(scene->stack));
	for (const uint64_t *address = scene->kernel_chain; *address; address++)
		bytes_uint(&chain, *address, 8);
	struct rig_sample sample = { { [3] = scene->x3, [S390_F2] = scene->f2, [S390_F4] = scene->f4 },
				     bytes_cursor(&stack),
				     bytes_cursor(&chain),
				     scene->max_frames };
	sample.registers[is_arm ? ARM_PC : is_s390 ? S390_PC : X86_PC] = scene->pc;
	sample.registers[is_arm ? ARM_SP : is_s390 ? S390_SP : X86_SP] = STACK;
	sample.registers[is_arm ? ARM_FP : is_s390 ? S390_R11 : X86_BP] = scene->fp;
	sample.registers[is_s390 ? S390_R14 : ARM_LR] = scene->lr;
	struct backtrace found = rig_unwind(&rig, &sample);
	check_embedded(&rig, path, &sample, &found);
	return found;
}

/* The callers end with a zero. */
static void check_callers(const struct scene *scene, enum stack_end end, const uint64_t *callers)
{
	for (unsigned variant = 0; variant < 4; variant++) {
		struct backtrace found = unwind(scene, variant & 1, variant & 2);
		assert_int_equal(found.addresses[0], scene->pc);
		for (size_t i = 0; !i || callers[i - 1]; i++)
			assert_int_equal(found.addresses[i + 1], callers[i]);
		assert_int_equal(found.end, end);
	}
}

#define assert_callers(scene, end, ...) check_callers(scene, end, (const uint64_t[]){ __VA_ARGS__, 0 })

TEST(a_leaf_returns_through_the_link_register)
{
	struct scene scene = { EM_AARCH64, in(LEAF), .lr = in(FRAMED),
			       .stack = { JUNK, JUNK, 0, in(UNFRAMED), JUNK, JUNK, in(START) } };
	assert_callers(&scene, STACK_WHOLE, in(FRAMED), in(UNFRAMED), in(START));
	scene.max_frames = 2;
	assert_callers(&scene, STACK_WHOLE, in(FRAMED));
}

TEST(the_link_register_counts_only_in_a_prologue_and_after_an_epilogue)
{
	struct scene scene = { EM_AARCH64, .lr = in(START), .stack = { 0, in(START) + 4 } };
	for (uint64_t instruction = 0; instruction < 7; instruction++) {
		scene.pc = entry(FRAMED) + 4 * instruction;
		assert_callers(&scene, STACK_WHOLE,
			       in(START) + (instruction == 0 || instruction == 4 ? 0 : 4));
	}
}

TEST(a_call_that_ends_its_function_belongs_to_that_function)
{
	struct scene scene = { EM_AARCH64, entry(FRAMED), .lr = entry(UNFRAMED + 1), .stack = { in(START) } };
	assert_callers(&scene, STACK_WHOLE, entry(UNFRAMED + 1), in(START));
}

TEST(signatures_are_stripped_in_the_link_register_and_on_the_stack)
{
	struct scene scene = { EM_AARCH64, entry(SIGNING) + 4, .lr = in(SIGNING) | SIGNATURE,
			       .stack = { 0, in(START) | SIGNATURE } };
	assert_callers(&scene, STACK_WHOLE, in(SIGNING), in(START));
}

TEST(a_return_address_may_be_in_another_register)
{
	struct scene scene = { EM_AARCH64, in(MOVING), .lr = JUNK, .x3 = in(START) };
	assert_callers(&scene, STACK_WHOLE, in(START));
}

/* Compilers leave the save out of a function that never returns. */
TEST(a_caller_that_saved_no_return_address_is_not_repeated)
{
	assert_callers((&(struct scene){ EM_AARCH64, entry(FRAMED), .lr = in(LEAF) }), STACK_STUCK, in(LEAF));
	assert_callers((&(struct scene){ EM_X86_64, in(UNFRAMED), .stack = { JUNK, in(LEAF) } }), STACK_STUCK,
		       in(LEAF));
}

TEST(a_plt_entry_without_cfi_keeps_its_caller)
{
	struct scene arm = { EM_AARCH64, BASE + IMAGE_PLT + 0x24, STACK + 16, in(UNFRAMED),
			     .stack = { in(FRAMED), JUNK, 0, in(START) } };
	assert_callers(&arm, STACK_WHOLE, in(UNFRAMED), in(FRAMED), in(START));
	struct scene x86 = { EM_X86_64, BASE + IMAGE_PLT + 0x20, STACK + 8,
			     .stack = { in(FRAMED), 0, in(START) } };
	assert_callers(&x86, STACK_WHOLE, in(FRAMED), in(START));
}

TEST(code_without_cfi_is_crossed_by_its_frame_record)
{
	struct scene x86 = { EM_X86_64, in(BARE), STACK + 8,
			     .stack = { JUNK, 0, in(UNFRAMED), JUNK, in(START) } };
	assert_callers(&x86, STACK_WHOLE, in(UNFRAMED), in(START));
	x86.fp = 12345;
	assert_callers(&x86, STACK_STUCK, 0);
}

/* The record may lie anywhere in its frame, so it does not say where the caller's frame starts. */
TEST(on_arm64_a_frame_record_does_not_give_the_stack_pointer)
{
	struct scene scene = { EM_AARCH64, in(BARE), STACK,
			       .stack = { STACK + 32, in(FRAMED), in(MOVING), in(MOVING), 0, in(UNFRAMED),
					  JUNK, JUNK, in(START) } };
	assert_callers(&scene, STACK_WHOLE, in(FRAMED), in(UNFRAMED), in(START));
	scene.stack[1] = in(UNFRAMED);
	assert_callers(&scene, STACK_STUCK, in(UNFRAMED));
}

TEST(an_interrupted_first_instruction_is_not_taken_for_a_return_address)
{
	struct scene scene = { EM_X86_64, in(UNFRAMED),
			       .stack = { JUNK, in(SIGRETURN), STACK + 48, entry(UNFRAMED), JUNK, JUNK, JUNK,
					  in(START) } };
	assert_callers(&scene, STACK_WHOLE, in(SIGRETURN), entry(UNFRAMED), in(START));
}

TEST(a_return_address_outside_code_ends_the_walk)
{
	assert_callers((&(struct scene){ EM_X86_64, in(UNFRAMED), .stack = { JUNK, STACK } }), STACK_STUCK,
		       0);
}

TEST(a_frame_record_that_points_at_itself_ends_the_walk)
{
	struct scene scene = { EM_X86_64, in(FRAMED) + 1, STACK, .stack = { STACK, in(FRAMED) } };
	assert_callers(&scene, STACK_STUCK, in(FRAMED));
}

/* The copy holds one frame, and the kernel's chain has the rest. */
static struct scene running_out(uint16_t machine)
{
	return (struct scene){
		machine,
		in(FRAMED),
		STACK,
		.stack = { STACK + 32, in(FRAMED) + 4 },
		.copied = 4,
		.kernel_chain = { in(FRAMED), in(FRAMED) + 4, in(FRAMED) + 8, in(FRAMED) + 12, in(START) }
	};
}

static const uint16_t machines[] = { EM_X86_64, EM_AARCH64 };

TEST(the_kernels_chain_goes_on_where_the_copy_ends)
{
	for (size_t i = 0; i < ARRAY_LEN(machines); i++) {
		struct scene scene = running_out(machines[i]);
		assert_callers(&scene, STACK_WHOLE, in(FRAMED) + 4, in(FRAMED) + 8, in(FRAMED) + 12,
			       in(START));
		scene.kernel_chain[4] = 0;
		assert_callers(&scene, STACK_CUT, in(FRAMED) + 4, in(FRAMED) + 8, in(FRAMED) + 12);
		scene.kernel_chain[0] = 0;
		assert_callers(&scene, STACK_CUT, in(FRAMED) + 4);
	}
}

TEST(the_kernels_chain_is_left_at_a_function_without_a_frame_record)
{
	for (size_t i = 0; i < ARRAY_LEN(machines); i++) {
		struct scene scene = running_out(machines[i]);
		scene.kernel_chain[2] = in(UNFRAMED);
		assert_callers(&scene, STACK_CUT, in(FRAMED) + 4, in(UNFRAMED));
	}
}

TEST(a_kernel_chain_that_disagrees_with_the_copy_is_not_used)
{
	for (size_t i = 0; i < ARRAY_LEN(machines); i++) {
		struct scene scene = running_out(machines[i]);
		scene.kernel_chain[1] = in(FRAMED) + 16;
		assert_callers(&scene, STACK_CUT, in(FRAMED) + 4);
	}
}

TEST(signatures_are_stripped_from_the_kernels_chain)
{
	struct scene scene = running_out(EM_AARCH64);
	scene.stack[1] |= SIGNATURE;
	scene.kernel_chain[2] |= SIGNATURE;
	assert_callers(&scene, STACK_WHOLE, in(FRAMED) + 4, in(FRAMED) + 8, in(FRAMED) + 12, in(START));
}

/* A handler has interrupted a leaf's first instruction. The frame is laid out as the kernel's headers say. */
static struct scene signalled(void)
{
	enum {
		FRAME = 2,
		X0 = FRAME + 39,
		EXTENSIONS = FRAME + 74,
		RECORD = EXTENSIONS + 512,
		OLD_SP = RECORD + 2
	};
	return (struct scene){
		EM_AARCH64, in(UNFRAMED), STACK + 8ul * RECORD,
		.stack = { in(BARE), [X0 + ARM_FP] = JUNK, in(UNFRAMED), STACK + 8ul * OLD_SP,
			   entry(LEAF), [EXTENSIONS] = UINT64_C(0x4650800146508001), /* the magic, in either
											byte order */
			   [RECORD] = JUNK, in(UNFRAMED), [OLD_SP] = in(START) }
	};
}

TEST(on_arm64_the_function_that_a_signal_interrupted_is_found)
{
	struct scene scene = signalled();
	assert_callers(&scene, STACK_WHOLE, in(BARE), entry(LEAF), in(UNFRAMED), in(START));
}

TEST(the_remains_of_an_earlier_signal_frame_are_not_followed)
{
	struct scene scene = signalled();
	scene.stack[(scene.fp - STACK) / 8 + 1] = in(START);
	assert_callers(&scene, STACK_WHOLE, in(BARE), in(START));
}

TEST(on_s390x_a_callers_stack_pointer_is_160_bytes_below_the_cfa)
{
	struct scene scene = { EM_S390, in(LEAF), .lr = in(UNFRAMED), .x3 = in(UNFRAMED),
			       .stack = { [20 + 14] = in(UNFRAMED) + 2, [40 + 14] = in(START) } };
	const uint64_t leaves[] = { in(LEAF), in(SIGNING), BASE + IMAGE_PLT, BASE + IMAGE_PLT + 0x26 };
	for (size_t i = 0; i < ARRAY_LEN(leaves); i++) {
		scene.pc = leaves[i];
		assert_callers(&scene, STACK_WHOLE, in(UNFRAMED), in(UNFRAMED) + 2, in(START));
	}
	scene.copied = 40;
	assert_callers(&scene, STACK_CUT, in(UNFRAMED), in(UNFRAMED) + 2);
}

/* The leaf's caller has grown its frame with alloca, so only r11 leads on. */
TEST(on_s390x_general_registers_are_found_in_floating_point_ones)
{
	struct scene scene = { EM_S390,
			       in(MOVING),
			       JUNK,
			       in(FRAMED),
			       .f2 = STACK + 16,
			       .f4 = STACK + 80,
			       .stack = { [30 + 14] = in(UNFRAMED), STACK + 240, [50 + 14] = in(START) } };
	assert_callers(&scene, STACK_WHOLE, in(FRAMED), in(UNFRAMED), in(START));
}

TEST(on_s390x_nothing_is_taken_for_a_frame_record)
{
	struct scene scene = { EM_S390, in(BARE), STACK, .stack = { 0, in(START) } };
	assert_callers(&scene, STACK_STUCK, 0);
}

RUN_TESTS(CASE(a_leaf_returns_through_the_link_register),
	  CASE(the_link_register_counts_only_in_a_prologue_and_after_an_epilogue),
	  CASE(a_call_that_ends_its_function_belongs_to_that_function),
	  CASE(signatures_are_stripped_in_the_link_register_and_on_the_stack),
	  CASE(a_return_address_may_be_in_another_register),
	  CASE(a_caller_that_saved_no_return_address_is_not_repeated),
	  CASE(a_plt_entry_without_cfi_keeps_its_caller),
	  CASE(code_without_cfi_is_crossed_by_its_frame_record),
	  CASE(on_arm64_a_frame_record_does_not_give_the_stack_pointer),
	  CASE(an_interrupted_first_instruction_is_not_taken_for_a_return_address),
	  CASE(a_return_address_outside_code_ends_the_walk),
	  CASE(a_frame_record_that_points_at_itself_ends_the_walk),
	  CASE(the_kernels_chain_goes_on_where_the_copy_ends),
	  CASE(the_kernels_chain_is_left_at_a_function_without_a_frame_record),
	  CASE(a_kernel_chain_that_disagrees_with_the_copy_is_not_used),
	  CASE(signatures_are_stripped_from_the_kernels_chain),
	  CASE(on_arm64_the_function_that_a_signal_interrupted_is_found),
	  CASE(the_remains_of_an_earlier_signal_frame_are_not_followed),
	  CASE(on_s390x_a_callers_stack_pointer_is_160_bytes_below_the_cfa),
	  CASE(on_s390x_general_registers_are_found_in_floating_point_ones),
	  CASE(on_s390x_nothing_is_taken_for_a_frame_record))
