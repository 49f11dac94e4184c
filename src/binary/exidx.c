#include "binary/exidx.h"

enum {
	ENTRY_SIZE = 8,
	CANNOT_UNWIND = 1,
	MAX_CODE_SIZE = 3 + 255 * 4,
	FINISH = 0xb0,
};

#define IS_COMPACT BIT(31)

void exidx_table_open(struct exidx_table *table, const struct elf_file *file)
{
	*table = (struct exidx_table){ file };
	GElf_Phdr header;
	for (int i = 0; file->machine == EM_ARM && gelf_getphdr(file->elf, i, &header); i++) {
		if (header.p_type == PT_ARM_EXIDX) {
			table->index =
				cursor_slice(elf_file_bytes_at(file, header.p_vaddr), 0, header.p_filesz);
			table->address = header.p_vaddr;
		}
	}
}

static uint32_t word_at(const struct exidx_table *table, size_t offset)
{
	struct cursor c = cursor_at(table->index, offset);
	return cursor_u32(&c);
}

/* Where a word of the index points to: it holds a signed distance of 31 bits. */
static uint32_t target_of(const struct exidx_table *table, size_t offset)
{
	return (uint32_t)(table->address + offset) + (uint32_t)((int32_t)(word_at(table, offset) << 1) >> 1);
}

/* How many entries start at or before the address. */
static size_t count_entries_up_to(const struct exidx_table *table, uint64_t address)
{
	size_t count = 0, total = cursor_left(&table->index) / ENTRY_SIZE;
	for (size_t stride = total ? BIT(63 - __builtin_clzll(total)) : 0; stride; stride /= 2)
		if (count + stride <= total && target_of(table, (count + stride - 1) * ENTRY_SIZE) <= address)
			count += stride;
	return count;
}

struct code {
	uint8_t bytes[MAX_CODE_SIZE];
	size_t size;
};

/* Instructions are packed into words from the top byte down. */
static void add_code(struct code *code, uint32_t word, unsigned count)
{
	while (count--)
		code->bytes[code->size++] = (uint8_t)(word >> 8 * count);
}

/* `offset` is that of an entry's second word, which holds the instructions or points to them. */
static bool read_code(const struct exidx_table *table, size_t offset, struct code *code)
{
	uint32_t word = word_at(table, offset);
	struct cursor more = cursor_over(NULL, 0, false);
	if (word == CANNOT_UNWIND)
		return false;
	if (!(word & IS_COMPACT)) {
		more = elf_file_bytes_at(table->file, target_of(table, offset));
		word = cursor_u32(&more);
	}
	unsigned first = 3, words = 0, model = word >> 24 & 0x7f;
	if (!(word & IS_COMPACT)) {
		/* That was a personality routine. Those of GCC and LLVM all keep their instructions alike. */
		word = cursor_u32(&more);
		words = word >> 24;
	} else if (model == 1 || model == 2) {
		first = 2;
		words = word >> 16 & 0xff;
	} else if (model) {
		return false;
	}
	code->size = 0;
	add_code(code, word, first);
	while (words--)
		add_code(code, cursor_u32(&more), 4);
	return !more.failed;
}

/* The instructions move a virtual stack pointer, which is kept as the row's CFA. */
static void advance(struct cfi_row *row, int64_t bytes)
{
	row->cfa.value += bytes;
	for (unsigned number = 0; number < ARM_REGISTERS; number++)
		row->rules[number].value -= row->rules[number].kind == CFI_AT_OFFSET ? bytes : 0;
}

static bool pop(struct cfi_row *row, unsigned mask)
{
	for (unsigned rest = mask; rest; rest &= rest - 1) {
		row->rules[__builtin_ctz(rest)] = (struct cfi_rule){ CFI_AT_OFFSET };
		advance(row, 4);
	}
	return mask;
}

/* A row has one base, so it cannot change once a register has been found by it. */
static bool rebase(struct cfi_row *row, unsigned base)
{
	for (unsigned number = 0; number < ARM_REGISTERS; number++)
		if (row->rules[number].kind != CFI_SAME)
			return false;
	row->cfa_register = base;
	row->cfa.value = 0;
	return base != ARM_SP && base != ARM_PC;
}

/* The bytes that an instruction for vector or coprocessor registers pops, or 0 if it is none. */
static unsigned size_of_others(uint8_t op, struct cursor *c)
{
	if (op == 0xb3)
		return 8 * (cursor_u8(c) % 16u + 1) + 4;
	if (op >= 0xb8 && op <= 0xbf)
		return 8 * (op % 8u + 1) + 4;
	if ((op >= 0xc0 && op <= 0xc5) || (op >= 0xd0 && op <= 0xd7))
		return 8 * (op % 8u + 1);
	if (op == 0xc6 || op == 0xc8 || op == 0xc9)
		return 8 * (cursor_u8(c) % 16u + 1);
	return op == 0xc7 ? 4 * (unsigned)__builtin_popcount(cursor_u8(c) % 16u) : 0;
}

static bool execute(uint8_t op, struct cursor *c, struct cfi_row *row)
{
	if (op >= 0x80 && op < 0x90)
		return pop(row, (op % 16u << 8 | cursor_u8(c)) << 4);
	if (op >= 0x90 && op < 0xa0)
		return rebase(row, op % 16u);
	if (op >= 0xa0 && op < 0xb0)
		return pop(row, ((2u << op % 8u) - 1) << 4 | (op & 8u ? 1u << ARM_LR : 0));
	if (op == 0xb1) {
		uint8_t mask = cursor_u8(c);
		return mask < 16 && pop(row, mask);
	}
	int64_t bytes = op < 0x40    ? INT64_C(4) * (op + 1)
			: op < 0x80  ? INT64_C(-4) * (op - 0x3f)
			: op == 0xb2 ? 0x204 + 4 * (int64_t)(uint32_t)cursor_uleb(c)
				     : (int64_t)size_of_others(op, c);
	advance(row, bytes);
	return bytes;
}

bool exidx_table_row(const struct exidx_table *table, uint64_t address, struct cfi_row *row)
{
	size_t count = count_entries_up_to(table, address);
	struct code code;
	if (!count || !read_code(table, count * ENTRY_SIZE - 4, &code))
		return false;
	*row = (struct cfi_row){ { CFI_IN_REGISTER }, ARM_SP };
	struct cursor c = cursor_over(code.bytes, code.size, false);
	for (uint8_t op; cursor_left(&c) && (op = cursor_u8(&c)) != FINISH;)
		if (!execute(op, &c, row))
			return false;
	bool has_pc = row->rules[ARM_PC].kind == CFI_AT_OFFSET;
	row->return_register = has_pc ? ARM_PC : ARM_LR;
	/* Only a signal's frame holds both. */
	row->is_signal_frame = has_pc && row->rules[ARM_SP].kind == CFI_AT_OFFSET;
	return !c.failed;
}
