/*
 * Follows every way on from an address, until it returns or makes a frame. Either tells where the return
 * address is. A way that calls or takes a frame down shows that there is one already, and outweighs all the
 * others.
 */
#include "binary/x86_frame.h"

#include "binary/x86_library.h"

enum {
	MOST_WAYS = 64,
	MOST_INSTRUCTIONS = 512,
	LONGEST_CALL = 8,
	LONGEST_PROLOGUE = 128,
	LARGEST_DEPTH = 1 << 16,
	WORD = 8,
	PUSH_FRAME_POINTER = 0x55,
};

struct way {
	uint64_t address;
	int64_t popped, most_popped; /* bytes, since the first address */
};

struct search {
	const struct x86 *x86;
	const struct elf_file *binary;
	struct way ways[MOST_WAYS];
	size_t way_count, instructions;
	int64_t depth; /* negative until a way has told it */
	bool has_failed;
};

static bool is_end_of_call(const struct x86 *x86, const struct elf_file *binary, uint64_t address)
{
	for (unsigned size = 2; size <= LONGEST_CALL; size++) {
		struct x86_instruction found =
			x86_decode(x86, elf_file_bytes_at(binary, address + 1 - size), 64);
		if (found.size == size && (found.kind == X86_CALL || found.kind == X86_INDIRECT_CALL))
			return true;
	}
	return false;
}

static bool is_register(const ZydisDecodedOperand *operand, ZydisRegister wanted)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == wanted;
}

static bool writes(const struct x86_decoded *decoded, ZydisRegister whole, ZydisRegister half)
{
	for (size_t i = 0; i < decoded->instruction.operand_count; i++) {
		const ZydisDecodedOperand *operand = &decoded->operands[i];
		if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
		    (is_register(operand, whole) || is_register(operand, half)))
			return true;
	}
	return false;
}

static bool copies(const struct x86_decoded *decoded, ZydisRegister from, ZydisRegister to)
{
	return decoded->instruction.mnemonic == ZYDIS_MNEMONIC_MOV &&
	       is_register(&decoded->operands[0], to) && is_register(&decoded->operands[1], from);
}

static bool makes_frame(const struct search *search, const struct x86_decoded *decoded, uint64_t address)
{
	if (!copies(decoded, ZYDIS_REGISTER_RSP, ZYDIS_REGISTER_RBP))
		return false;
	struct cursor before = elf_file_bytes_at(search->binary, address - 1);
	return cursor_u8(&before) == PUSH_FRAME_POINTER;
}

/* False if the way loses track of the stack pointer, or may be moving the return address. */
static bool track_stack(const struct x86_decoded *decoded, struct way *way)
{
	const ZydisDecodedInstruction *raw = &decoded->instruction;
	const ZydisDecodedOperand *first = &decoded->operands[0], *second = &decoded->operands[1];
	if (!writes(decoded, ZYDIS_REGISTER_RSP, ZYDIS_REGISTER_ESP))
		return !raw->operand_count_visible || first->type != ZYDIS_OPERAND_TYPE_MEMORY ||
		       first->mem.base != ZYDIS_REGISTER_RSP ||
		       !(first->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE);
	bool is_by_constant =
		is_register(first, ZYDIS_REGISTER_RSP) && second->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
	if (raw->mnemonic == ZYDIS_MNEMONIC_PUSH)
		way->popped -= raw->operand_width / 8;
	else if (raw->mnemonic == ZYDIS_MNEMONIC_POP && !is_register(first, ZYDIS_REGISTER_RSP))
		way->popped += raw->operand_width / 8;
	else if (raw->mnemonic == ZYDIS_MNEMONIC_ADD && is_by_constant)
		way->popped += second->imm.value.s;
	else if (raw->mnemonic == ZYDIS_MNEMONIC_SUB && is_by_constant)
		way->popped -= second->imm.value.s;
	else
		return false;
	way->most_popped = MAX(way->most_popped, way->popped);
	return true;
}

/* A slot that the way has popped, or has filled itself, held something else at the first address. */
static void note_depth(struct search *search, const struct way *way, int64_t depth)
{
	if (depth < way->most_popped || depth > LARGEST_DEPTH)
		return;
	search->has_failed |= search->depth >= 0 && search->depth != depth;
	search->depth = depth;
}

static void add_way(struct search *search, struct way way, uint64_t address)
{
	for (size_t i = 0; i < search->way_count; i++)
		if (search->ways[i].address == address)
			return;
	way.address = address;
	if (search->way_count < MOST_WAYS)
		search->ways[search->way_count++] = way;
}

/* Takes one instruction, and returns whether the way goes on to the next. */
static bool advance(struct search *search, struct way *way)
{
	struct x86_decoded decoded;
	const ZydisDecodedInstruction *raw = &decoded.instruction;
	if (!x86_decode_operands(search->x86, elf_file_bytes_at(search->binary, way->address), 64, &decoded))
		return false;
	enum x86_kind kind = x86_kind_of(raw);
	if (kind == X86_RETURN || makes_frame(search, &decoded, way->address)) {
		note_depth(search, way, way->popped + (kind == X86_RETURN ? 0 : WORD));
		return false;
	}
	search->has_failed |= kind == X86_CALL || kind == X86_INDIRECT_CALL ||
			      writes(&decoded, ZYDIS_REGISTER_RBP, ZYDIS_REGISTER_EBP) ||
			      copies(&decoded, ZYDIS_REGISTER_RBP, ZYDIS_REGISTER_RSP);
	way->address += raw->length;
	if (kind == X86_JUMP || kind == X86_CONDITIONAL) {
		add_way(search, *way, way->address + raw->raw.imm[0].value.u);
		return kind == X86_CONDITIONAL;
	}
	/* Another function may follow an instruction that traps, or a system call that never returns. */
	return kind == X86_PLAIN && raw->mnemonic != ZYDIS_MNEMONIC_UD2 &&
	       raw->mnemonic != ZYDIS_MNEMONIC_HLT && track_stack(&decoded, way);
}

bool x86_frameless_depth(const struct x86 *x86, const struct elf_file *binary, uint64_t address,
			 int32_t *depth)
{
	struct search search = { x86, binary, { { address } }, .way_count = 1, .depth = -1 };
	search.has_failed = is_end_of_call(x86, binary, address);
	for (size_t i = 0; i < search.way_count; i++) {
		struct way way = search.ways[i];
		while (!search.has_failed && search.instructions++ < MOST_INSTRUCTIONS &&
		       advance(&search, &way))
			continue;
	}
	*depth = (int32_t)search.depth;
	return !search.has_failed && search.depth >= 0;
}

/* Conditional jumps are not taken, since a function may test for a quick way out first. */
bool x86_frame_size(const struct x86 *x86, const struct elf_file *binary, uint64_t start, int32_t *size)
{
	struct way way = { start };
	bool has_frame = false;
	for (struct x86_decoded decoded; way.address - start < LONGEST_PROLOGUE;
	     way.address += decoded.instruction.length) {
		if (!x86_decode_operands(x86, elf_file_bytes_at(binary, way.address), 64, &decoded))
			return false;
		enum x86_kind kind = x86_kind_of(&decoded.instruction);
		if (kind != X86_PLAIN && kind != X86_CONDITIONAL)
			break;
		if (copies(&decoded, ZYDIS_REGISTER_RSP, ZYDIS_REGISTER_RBP) && !has_frame) {
			has_frame = true;
			way.popped = 0;
		} else if (writes(&decoded, ZYDIS_REGISTER_RSP, ZYDIS_REGISTER_ESP)) {
			struct way before = way;
			if (!track_stack(&decoded, &way))
				return false;
			/* An epilogue has begun. */
			if (way.popped > before.popped) {
				way = before;
				break;
			}
		}
	}
	*size = (int32_t)-way.popped;
	return has_frame && -way.popped <= LARGEST_DEPTH;
}
