/* What the instructions tell of the stack, judged by the CFI that the compiler wrote for them. */
#include "binary/x86_frame.h"

#include <dlfcn.h>

#include "binary/cfi.h"
#include "support/check.h"

enum {
	X86_BP = 6,
	X86_SP,
	STRIDE = 7 /* instructions */
};

struct score {
	size_t frameless, found, wrong;
};

static void judge(const struct x86 *x86, const struct elf_file *binary, struct cfi_table *table,
		  uint64_t address, struct score *score)
{
	struct cfi_row row;
	int32_t depth;
	if (!cfi_table_row(table, address, &row) || row.cfa.kind != CFI_IN_REGISTER ||
	    (row.cfa_register != X86_SP && row.cfa_register != X86_BP))
		return;
	bool is_found = x86_frameless_depth(x86, binary, address, &depth);
	bool has_bare_stack = row.cfa_register == X86_SP && row.cfa.value == 8;
	score->frameless += has_bare_stack;
	score->found += has_bare_stack && is_found;
	score->wrong += is_found && (row.cfa_register != X86_SP || row.cfa.value != depth + 8);
}

/* Padding has the CFI of whatever lies before it. */
static bool may_be_padding(const struct x86 *x86, struct cursor code)
{
	AUTO(text_release) struct text text = { 0 };
	return !x86_format(x86, code, 64, 0, &text) || strstr(text_string(&text), "nop");
}

TEST(the_c_library)
{
	Dl_info library;
	AUTO(elf_file_drop) struct elf_file *binary = NULL;
	AUTO(x86_drop) struct x86 *x86 = NULL;
	assert_true(dladdr(stderr, &library));
	assert_int_equal(elf_file_open(library.dli_fname, &binary), 0);
	if (binary->machine != EM_X86_64)
		skip_because("the C library is not of x86-64");
	assert_null(x86_open(&x86));
	struct cfi_table table = { 0 };
	cfi_table_open_eh_frame(&table, binary);
	GElf_Shdr text = elf_file_section(binary, ".text").header;
	struct score score = { 0 };
	int32_t depth;
	for (uint64_t address = text.sh_addr, count = 0; address - text.sh_addr < text.sh_size; count++) {
		struct cursor code = elf_file_bytes_at(binary, address);
		struct x86_instruction instruction = x86_decode(x86, code, 64);
		if (count % STRIDE == 0 && !may_be_padding(x86, code))
			judge(x86, binary, &table, address, &score);
		address += MAX(instruction.size, 1);
		if (instruction.kind == X86_CALL || instruction.kind == X86_INDIRECT_CALL)
			assert_false(x86_frameless_depth(x86, binary, address - 1, &depth));
	}
	cfi_table_release(&table);
	assert_true(score.frameless > 1000 && score.found > score.frameless * 3 / 4);
	/* The CFI of a few hand-written functions is itself wrong. */
	assert_in_range(score.wrong, 0, score.found / 2000);
}

RUN_TESTS(CASE(the_c_library))
