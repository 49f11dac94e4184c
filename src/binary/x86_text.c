#include "binary/x86_text.h"

#include "binary/x86_library.h"

static struct instruction describe(const struct x86_decoded *decoded, uint64_t address)
{
	const ZydisDecodedInstruction *raw = &decoded->instruction;
	enum x86_kind kind = x86_kind_of(raw);
	uint64_t end = address + raw->length;
	struct instruction instruction = { raw->length,
					   .is_call = kind == X86_CALL || kind == X86_INDIRECT_CALL,
					   .is_jump = kind == X86_INDIRECT_JUMP ||
						      (raw->raw.imm[0].is_relative && kind != X86_CALL),
					   .is_return = kind == X86_RETURN,
					   .has_target = raw->raw.imm[0].is_relative,
					   .address = end + raw->raw.imm[0].value.u };
	for (size_t i = 0; i < raw->operand_count_visible; i++) {
		const ZydisDecodedOperand *operand = &decoded->operands[i];
		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.base == ZYDIS_REGISTER_RIP) {
			instruction.has_reference = true;
			instruction.address = end + (uint64_t)operand->mem.disp.value;
		}
	}
	instruction.address &= raw->stack_width == 64 ? UINT64_MAX : UINT32_MAX;
	return instruction;
}

static void add_intel(const struct x86_decoded *decoded, bool has_target, struct text *out)
{
	const struct x86 *x86 = decoded->x86;
	const char *mnemonic = x86->MnemonicGetString(decoded->instruction.mnemonic);
	/* The library shows a register that a long nop does not have. */
	ZydisDecodedInstruction shown = decoded->instruction;
	if (shown.mnemonic == ZYDIS_MNEMONIC_NOP)
		shown.operand_count_visible = MIN(shown.operand_count_visible, 1);
	char line[256] = "";
	if (!ZYAN_SUCCESS(x86->FormatterFormatInstruction(&x86->intel, &shown, decoded->operands,
							  shown.operand_count_visible, line, sizeof(line),
							  ZYDIS_RUNTIME_ADDRESS_NONE, NULL))) {
		text_add_string(out, mnemonic);
		return;
	}
	const char *at = strstr(line, mnemonic) ?: line, *operands = strchrnul(at, ' ');
	size_t start = out->len;
	text_add(out, line, (size_t)(at - line));
	x86_add_word(at, (size_t)(operands - at), out);
	if (*operands)
		instruction_add_gap(out, start);
	text_add_string(out, *operands && !has_target ? operands + 1 : "");
}

static void add_att(const struct x86_decoded *decoded, struct text *out)
{
	size_t start = out->len;
	x86_add_att_mnemonic(decoded, out);
	if (decoded->instruction.operand_count_visible)
		instruction_add_gap(out, start);
	x86_add_att_operands(decoded, out);
}

struct instruction x86_text_add(const struct x86 *x86, struct cursor code, unsigned bits, uint64_t address,
				bool in_intel_syntax, struct text *out)
{
	struct x86_decoded decoded;
	if (!x86_decode_operands(x86, code, bits, &decoded)) {
		text_add_string(out, "(bad)");
		return (struct instruction){ 1 };
	}
	struct instruction instruction = describe(&decoded, address);
	if (in_intel_syntax)
		add_intel(&decoded, instruction.has_target, out);
	else
		add_att(&decoded, out);
	return instruction;
}
