#include "unwind/known_code.h"

#include <dwarf.h>

#include "binary/plt.h"

/* A program's first instructions often have no CFI, and never a caller. */
enum {
	ENTRY_CODE_SIZE = 64
};

#define X86_ENDBR64 0xfa1e0ff3

enum {
	ARM_PLT_HEADER_SIZE = 20,
	ARM64_PLT_HEADER_SIZE = 32,
	X86_PLT_ENTRY_SIZE = 16,
	X86_PLT_PUSH_END = 11, /* from here on an entry has pushed its number */
};

/* How many bytes a PLT entry has on the stack at the address, or -1 if no entry is there. */
static int plt_depth(const struct arch *arch, const struct elf_file *binary, uint64_t address)
{
	for (size_t i = 0; i < PLT_SECTIONS; i++) {
		struct elf_section section = elf_file_section(binary, plt_section_names[i]);
		uint64_t offset = address - section.header.sh_addr;
		if (!section.handle || offset >= section.header.sh_size)
			continue;
		bool is_lazy = i == PLT_LAZY_SECTION;
		if (arch->machine == EM_S390)
			return 0;
		if (arch->machine == EM_ARM)
			return is_lazy && offset < ARM_PLT_HEADER_SIZE ? -1 : 0;
		if (arch->machine == EM_AARCH64)
			return is_lazy && offset < ARM64_PLT_HEADER_SIZE ? -1 : 0;
		if (is_lazy && offset < X86_PLT_ENTRY_SIZE)
			return -1;
		return arch->word_size * (is_lazy && offset % X86_PLT_ENTRY_SIZE >= X86_PLT_PUSH_END ? 2 : 1);
	}
	return -1;
}

/* 32-bit x86 code learns its own address from a function that only loads its return address. */
static bool is_in_thunk(const struct elf_file *binary, uint64_t address)
{
	for (unsigned back = 0; binary->machine == EM_386 && back <= 3; back += 3) {
		struct cursor code = elf_file_bytes_at(binary, address - back);
		if ((cursor_u32(&code) & 0xffffc7ff) == 0xc324048b)
			return true;
	}
	return false;
}

void known_code_frameless_row(const struct arch *arch, int depth, struct cfi_row *row)
{
	*row = (struct cfi_row){ { CFI_IN_REGISTER, depth + arch->cfa_bias },
				 arch->stack_pointer,
				 .return_register = arch->link_register };
	if (arch->link_register == NO_REGISTER) {
		row->return_register = arch->registers[arch->sampled_pc].dwarf;
		row->rules[row->return_register] = (struct cfi_rule){ CFI_AT_OFFSET, -arch->word_size };
	}
}

/* Most linkers give these stubs no CFI, and following the frame pointer from there would skip its caller. */
static bool make_stub_row(const struct arch *arch, const struct elf_file *binary, uint64_t address,
			  struct cfi_row *row)
{
	int depth = is_in_thunk(binary, address) ? arch->word_size : plt_depth(arch, binary, address);
	known_code_frameless_row(arch, depth, row);
	return depth >= 0;
}

static bool make_entry_row(const struct arch *arch, const struct elf_file *binary, uint64_t address,
			   struct cfi_row *row)
{
	*row = (struct cfi_row){ .return_register = 0, .rules[0].kind = CFI_UNDEFINED };
	return binary->entry && address - (binary->entry & arch->code_address_mask) < ENTRY_CODE_SIZE;
}

/* The C library's own ways back from a signal handler on 32-bit x86, for a process without a vDSO. */
static const struct trampoline {
	uint8_t code[8], size;
	int8_t at;	 /* where the address lies in that code; a handler's caller is looked up before it */
	uint8_t context; /* where the kernel's struct sigcontext then lies on the stack */
} trampolines[] = {
#define SIGRETURN { 0x58, 0xb8, 0x77, 0, 0, 0, 0xcd, 0x80 }, 8
#define RT_SIGRETURN { 0xb8, 0xad, 0, 0, 0, 0xcd, 0x80 }, 7
	{ SIGRETURN, -1, 4 },	   { SIGRETURN, 0, 4 },	     { SIGRETURN, 1, 0 },      { SIGRETURN, 6, 0 },
	{ RT_SIGRETURN, -1, 160 }, { RT_SIGRETURN, 0, 160 }, { RT_SIGRETURN, 5, 160 },
};

static bool make_trampoline_row(const struct arch *arch, const struct elf_file *binary, uint64_t address,
				struct cfi_row *row)
{
	static const uint8_t places[] = { 44, 40, 36, 32, 28, 24, 20, 16, 56 }; /* in it, by DWARF number */
	for (size_t i = 0; arch->machine == EM_386 && i < ARRAY_LEN(trampolines); i++) {
		const struct trampoline *known = &trampolines[i];
		struct cursor c = elf_file_bytes_at(binary, address - (uint64_t)known->at);
		const uint8_t *code = cursor_take(&c, known->size, 1);
		if (!code || memcmp(code, known->code, known->size) != 0)
			continue;
		*row = (struct cfi_row){ { CFI_IN_REGISTER, known->context },
					 arch->stack_pointer,
					 .return_register = ARRAY_LEN(places) - 1,
					 .is_signal_frame = true };
		for (size_t number = 0; number < ARRAY_LEN(places); number++)
			row->rules[number] = (struct cfi_rule){ CFI_AT_OFFSET, places[number] };
		return true;
	}
	return false;
}

/*
 * glibc describes neither side of its call of clone, where a new thread gets 0 and its maker does not.
 * The new one has no caller, which a return address of 0 says.
 */
static bool make_clone_row(const struct arch *arch, const struct elf_file *binary, uint64_t address,
			   struct cfi_row *row)
{
	static const uint8_t test[] = { 0x0f, 0x05, 0x48, 0x85, 0xc0, 0x7c }, leave[] = { 0x74, 0x01, 0xc3 };
	static const uint8_t returns[] = { DW_OP_breg7, 0,	    DW_OP_deref, DW_OP_breg0,
					   0,		DW_OP_lit0, DW_OP_ne,	 DW_OP_mul };
	const size_t size = sizeof(test) + 1 + sizeof(leave);
	for (size_t back = 2; arch->machine == EM_X86_64 && back < size; back++) {
		struct cursor c = elf_file_bytes_at(binary, address - back);
		const uint8_t *code = cursor_take(&c, size, 1);
		if (!code || memcmp(code, test, sizeof(test)) != 0 ||
		    memcmp(code + sizeof(test) + 1, leave, sizeof(leave)) != 0)
			continue;
		*row = (struct cfi_row){ { CFI_IN_REGISTER, arch->word_size },
					 arch->stack_pointer,
					 .return_register = arch->registers[arch->sampled_pc].dwarf };
		row->rules[row->return_register] =
			(struct cfi_rule){ CFI_IS_EXPRESSION, sizeof(returns), returns };
		return true;
	}
	return false;
}

/* A function that glibc's makecontext starts returns to code that never called it, and has no caller itself.
 */
static bool make_context_row(const struct arch *arch, const struct elf_file *binary, uint64_t address,
			     struct cfi_row *row)
{
	static const uint8_t start[] = { 0x48, 0x89, 0xdc, 0x48, 0x8b, 0x3c, 0x24, 0x48, 0x85, 0xff };
	static const uint8_t nowhere[] = { DW_OP_lit0 };
	struct cursor c = elf_file_bytes_at(binary, address + 1), marked = c;
	const uint8_t *code =
		cursor_take(cursor_u32(&marked) == X86_ENDBR64 ? &marked : &c, sizeof(start), 1);
	if (arch->machine != EM_X86_64 || !code || memcmp(code, start, sizeof(start)) != 0)
		return false;
	*row = (struct cfi_row){ { CFI_IN_REGISTER, arch->word_size },
				 arch->stack_pointer,
				 .return_register = arch->registers[arch->sampled_pc].dwarf,
				 .is_signal_frame = true };
	row->rules[row->return_register] = (struct cfi_rule){ CFI_IS_EXPRESSION, sizeof(nowhere), nowhere };
	return true;
}

bool known_code_row(const struct arch *arch, const struct elf_file *binary, uint64_t address,
		    struct cfi_row *row)
{
	return make_stub_row(arch, binary, address, row) || make_trampoline_row(arch, binary, address, row) ||
	       make_clone_row(arch, binary, address, row) || make_context_row(arch, binary, address, row) ||
	       make_entry_row(arch, binary, address, row);
}
