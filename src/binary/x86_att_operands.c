#include "binary/x86_library.h"

static void add_number(uint64_t value, struct text *out)
{
	text_add_string(out, "0x");
	text_add_hex(out, value, 0);
}

static uint64_t low_bits(uint64_t value, unsigned bits)
{
	return bits < 64 ? value & (BIT(bits) - 1) : value;
}

static void add_register(const struct x86_decoded *decoded, ZydisRegister number, struct text *out)
{
	text_add_char(out, '%');
	text_add_string(out, decoded->x86->RegisterGetString(number));
}

static void add_memory(const struct x86_decoded *decoded, const ZydisDecodedOperandMem *memory,
		       struct text *out)
{
	bool is_thread_local = memory->segment == ZYDIS_REGISTER_FS || memory->segment == ZYDIS_REGISTER_GS;
	if (is_thread_local) {
		add_register(decoded, memory->segment, out);
		text_add_char(out, ':');
	}
	uint64_t distance = (uint64_t)memory->disp.value;
	if (!memory->base && !memory->index) {
		add_number(low_bits(distance, decoded->instruction.address_width), out);
		return;
	}
	text_add_string(out, memory->disp.value < 0 ? "-" : "");
	if (decoded->instruction.raw.disp.size)
		add_number(memory->disp.value < 0 ? -distance : distance, out);
	text_add_char(out, '(');
	if (memory->base)
		add_register(decoded, memory->base, out);
	if (memory->index) {
		text_add_char(out, ',');
		add_register(decoded, memory->index, out);
		text_format(out, ",%u", MAX(memory->scale, 1u));
	}
	text_add_char(out, ')');
}

static void add_broadcast(const ZydisDecodedInstruction *instruction, struct text *out)
{
	static const uint8_t copies[ZYDIS_BROADCAST_MODE_MAX_VALUE + 1] = {
		[ZYDIS_BROADCAST_MODE_1_TO_2] = 2,   [ZYDIS_BROADCAST_MODE_1_TO_4] = 4,
		[ZYDIS_BROADCAST_MODE_1_TO_8] = 8,   [ZYDIS_BROADCAST_MODE_1_TO_16] = 16,
		[ZYDIS_BROADCAST_MODE_1_TO_32] = 32, [ZYDIS_BROADCAST_MODE_1_TO_64] = 64
	};
	if (!instruction->avx.broadcast.is_static && copies[instruction->avx.broadcast.mode])
		text_format(out, "{1to%u}", copies[instruction->avx.broadcast.mode]);
}

static void add_operand(const struct x86_decoded *decoded, const ZydisDecodedOperand *operand,
			struct text *out)
{
	const ZydisDecodedInstruction *instruction = &decoded->instruction;
	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
		add_memory(decoded, &operand->mem, out);
		add_broadcast(instruction, out);
	} else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
		text_add_char(out, '$');
		unsigned bits = decoded->operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE
					? instruction->operand_width
					: decoded->operands[0].size;
		add_number(low_bits(operand->imm.value.u, operand->imm.is_signed ? bits : 64), out);
	} else if (operand->type == ZYDIS_OPERAND_TYPE_POINTER) {
		text_format(out, "$%#x,$%#x", operand->ptr.segment, operand->ptr.offset);
	} else if (operand->reg.value < ZYDIS_REGISTER_ST0 || operand->reg.value > ZYDIS_REGISTER_ST7) {
		add_register(decoded, operand->reg.value, out);
	} else if (operand->visibility == ZYDIS_OPERAND_VISIBILITY_EXPLICIT) {
		text_format(out, "%%st(%d)", operand->reg.value - ZYDIS_REGISTER_ST0);
	} else {
		text_add_string(out, "%st");
	}
}

static bool is_shown(const struct x86_decoded *decoded, size_t index)
{
	const ZydisDecodedOperand *operand = &decoded->operands[index];
	if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return !operand->imm.is_relative &&
		       operand->visibility == ZYDIS_OPERAND_VISIBILITY_EXPLICIT && !x86_predicate_of(decoded);
	return operand->encoding != ZYDIS_OPERAND_ENCODING_MASK &&
	       !(index && decoded->instruction.mnemonic == ZYDIS_MNEMONIC_NOP);
}

static const char *rounding_of(const ZydisDecodedInstruction *instruction)
{
	static const char *const modes[ZYDIS_ROUNDING_MODE_MAX_VALUE + 1] = {
		[ZYDIS_ROUNDING_MODE_RN] = "{rn-sae},",
		[ZYDIS_ROUNDING_MODE_RD] = "{rd-sae},",
		[ZYDIS_ROUNDING_MODE_RU] = "{ru-sae},",
		[ZYDIS_ROUNDING_MODE_RZ] = "{rz-sae},"
	};
	return modes[instruction->avx.rounding.mode] ?: instruction->avx.has_sae ? "{sae}," : "";
}

static void add_mask(const struct x86_decoded *decoded, struct text *out)
{
	ZydisRegister mask = decoded->instruction.avx.mask.reg;
	if (!mask || mask == ZYDIS_REGISTER_K0)
		return;
	text_add_char(out, '{');
	add_register(decoded, mask, out);
	text_add_string(out, decoded->instruction.raw.evex.z ? "}{z}" : "}");
}

void x86_add_att_operands(const struct x86_decoded *decoded, struct text *out)
{
	const ZydisDecodedInstruction *instruction = &decoded->instruction;
	enum x86_kind kind = x86_kind_of(instruction);
	if ((kind == X86_INDIRECT_JUMP || kind == X86_INDIRECT_CALL || kind == X86_FAR_CALL) &&
	    decoded->operands[0].type != ZYDIS_OPERAND_TYPE_POINTER)
		text_add_char(out, '*');
	const char *comma = "", *rounding = rounding_of(instruction);
	for (size_t i = 0, count = instruction->operand_count_visible; i < count; i++) {
		size_t index = instruction->mnemonic == ZYDIS_MNEMONIC_ENTER ? i : count - 1 - i;
		if (!is_shown(decoded, index))
			continue;
		text_add_string(out, comma);
		comma = ",";
		if (decoded->operands[index].type != ZYDIS_OPERAND_TYPE_IMMEDIATE) {
			text_add_string(out, rounding);
			rounding = "";
		}
		add_operand(decoded, &decoded->operands[index], out);
	}
	add_mask(decoded, out);
}
