#include "unwind/go_code.h"

/* The scheduler that these call may let the goroutine run elsewhere, or move its stack. */
static bool leaves_goroutine(const struct go_function *function)
{
	return !strcmp(function->name, "runtime.mcall") || !strcmp(function->name, "runtime.morestack");
}

/* Before Go 1.21 a function first makes its frame, and then saves the frame pointer with this. */
static bool saves_frame_pointer_next(const struct elf_file *binary, uint64_t address)
{
	struct cursor code = elf_file_bytes_at(binary, address);
	return (cursor_u32(&code) & 0xff3fffff) == 0x242c8948; /* mov %rbp, N(%rsp) */
}

/* Every function that has a frame begins it with a frame record. */
static bool make_x86_64_row(const struct arch *arch, const struct elf_file *binary, int32_t depth,
			    uint64_t address, struct cfi_row *row)
{
	*row = (struct cfi_row){ { CFI_IN_REGISTER, (int64_t)depth + 8 },
				 arch->stack_pointer,
				 .return_register = arch->registers[arch->sampled_pc].dwarf,
				 .has_frame_record =
					 depth > 0 && !saves_frame_pointer_next(binary, address) };
	row->rules[row->return_register] = (struct cfi_rule){ CFI_AT_OFFSET, -8 };
	if (row->has_frame_record)
		row->rules[arch->frame_pointer] = (struct cfi_rule){ CFI_AT_OFFSET, -16 };
	return depth >= 0;
}

/* The frame pointer is all that still points into the goroutine's stack. Without one the stack ends here. */
static void make_switching_row(const struct arch *arch, struct cfi_row *row)
{
	bool has_pointer = arch->machine == EM_X86_64;
	*row = (struct cfi_row){ { CFI_IN_REGISTER, 16 },
				 has_pointer ? arch->frame_pointer : CFI_REGISTERS,
				 .return_register = has_pointer ? arch->registers[arch->sampled_pc].dwarf : 0,
				 .switches_stacks = true };
	row->rules[row->return_register] = (struct cfi_rule){ CFI_AT_OFFSET, -8 };
	if (has_pointer)
		row->rules[arch->frame_pointer] = (struct cfi_rule){ CFI_AT_OFFSET, -16 };
}

bool go_code_row(const struct arch *arch, const struct elf_file *binary, const struct go_table *table,
		 uint64_t address, struct cfi_row *row)
{
	struct go_function function;
	if (!go_table_find(table, address, &function))
		return false;
	if (function.is_outermost || leaves_goroutine(&function))
		*row = (struct cfi_row){ .return_register = 0, .rules[0].kind = CFI_UNDEFINED };
	else if (function.sets_stack_pointer)
		make_switching_row(arch, row);
	else
		return arch->machine == EM_X86_64 &&
		       make_x86_64_row(arch, binary, go_table_depth(table, &function, address), address, row);
	return true;
}
