/* The exception tables of 32-bit Arm, and the code that is followed where they do not hold. */
#include "binary/arm_frame.h"
#include "fuzz.h"
#include "support/bytes.h"

enum {
	INDEX_SIZE = 4 * 8,
	CODE_AT = 0x40,
};

/* The input is a loaded binary that starts with its index. Returns for how many addresses it has a row. */
static unsigned count_rows(const uint8_t *data, size_t size)
{
	struct elf_segment all = { .size = size };
	struct elf_file file = { .image = cursor_over(data, size, false),
				 .machine = EM_ARM,
				 .address_size = 4,
				 .segments = { &all, 1, 1 } };
	struct exidx_table table = { &file, cursor_over(data, MIN(size, INDEX_SIZE), false) };
	unsigned count = 0;
	for (uint64_t address = CODE_AT; address < CODE_AT + 32; address += 3) {
		struct cfi_row row;
		if (!arm_frame_row(&table, address, &row))
			continue;
		REQUIRE(row.cfa.kind == CFI_IN_REGISTER && row.cfa_register < ARM_REGISTERS);
		REQUIRE(row.return_register == ARM_LR || row.return_register == ARM_PC);
		for (unsigned number = 0; number < CFI_REGISTERS; number++)
			REQUIRE(row.rules[number].kind <=
				(number < ARM_REGISTERS ? CFI_AT_OFFSET : CFI_SAME));
		count++;
	}
	return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	count_rows(data, size);
	return 0;
}

static void add_seed(struct seeds *seeds, bool is_thumb)
{
	AUTO(bytes_release) struct bytes file = { 0 };
	/* An entry that holds its instructions, one in each longer form, and one that refuses. */
	BYTES_WORDS(&file, 4, CODE_AT, 0x8001a8b0, CODE_AT, 20, CODE_AT, 20, CODE_AT, 1);
	BYTES_WORDS(&file, 4, 0x8101b201, 0xc98197b0, 0, 0x01b10384, 0x00d1b0b0);
	bytes_pad(&file, CODE_AT);
	for (unsigned i = 0; i < 4; i++) {
		if (is_thumb)
			BYTES_WORDS(&file, 2, 0xb510, 0xb082, 0xd001, 0xf000, 0xf800, 0xb002, 0xbd10, 0xe7f7);
		else
			BYTES_WORDS(&file, 4, 0xe92d4010, 0xe24dd008, 0x0a000000, 0xeb000000, 0xe28dd008,
				    0xe1a00000, 0xe8bd8010);
	}
	REQUIRE(count_rows((const uint8_t *)file.text.data, file.text.len) > 4);
	seeds_add(seeds, file.text.data, file.text.len);
}

unsigned fuzz_prepare(struct seeds *seeds)
{
	add_seed(seeds, true);
	add_seed(seeds, false);
	return 3000;
}
