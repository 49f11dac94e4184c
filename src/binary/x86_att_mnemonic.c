#include "binary/x86_library.h"

/* Without a register among the operands, only a suffix tells their size. */
#define SIZED "mov add sub adc sbb and or xor cmp test inc dec neg not mul imul div idiv bt bts btr btc"
/* These need one even with a register. */
#define ALWAYS_SIZED                                                                                         \
	"shl shr sar rol ror rcl rcr nop crc32 cvtsi2sd cvtsi2ss vcvtsi2sd vcvtsi2ss vcvtusi2sd vcvtusi2ss"
/* The same register takes their result from sources of two sizes. */
#define NARROWING "vcvtpd2ps vcvtpd2dq vcvttpd2dq vcvtpd2udq vcvttpd2udq vcvtqq2ps vcvtuqq2ps"

static const char *name_of(const struct x86_decoded *decoded)
{
	return decoded->x86->MnemonicGetString(decoded->instruction.mnemonic);
}

static const ZydisDecodedOperand *operand_of_type(const struct x86_decoded *decoded, ZydisOperandType type)
{
	for (size_t i = 0; i < decoded->instruction.operand_count_visible; i++)
		if (decoded->operands[i].type == type)
			return &decoded->operands[i];
	return NULL;
}

static const char *size_letter(unsigned bits)
{
	return bits == 8 ? "b" : bits == 16 ? "w" : bits == 32 ? "l" : "q";
}

static const char *x87_suffix(const char *name, unsigned bits)
{
	if (starts_with(name, "fi"))
		return bits == 16 ? "s" : bits == 32 ? "l" : "ll";
	if (!has_word("fld fst fstp fadd fmul fsub fsubr fdiv fdivr fcom fcomp", name))
		return "";
	return bits == 32 ? "s" : bits == 64 ? "l" : "t";
}

static const char *suffix_of(const struct x86_decoded *decoded, const char *name)
{
	const ZydisDecodedOperand *memory = operand_of_type(decoded, ZYDIS_OPERAND_TYPE_MEMORY);
	if (!memory)
		return "";
	if (*name == 'f')
		return x87_suffix(name, memory->size);
	if (*name == 'v' && has_word(NARROWING, name))
		return memory->size == 128 ? "x" : memory->size == 256 ? "y" : "";
	bool has_register = operand_of_type(decoded, ZYDIS_OPERAND_TYPE_REGISTER);
	return has_word(ALWAYS_SIZED, name) || (!has_register && has_word(SIZED, name))
		       ? size_letter(memory->size)
		       : "";
}

/* AT&T's assembler mixed these up where the result does not go to the top of the stack, and all follow it. */
static const char *rename_x87(const ZydisDecodedInstruction *instruction, const char *name)
{
	static const char *const pairs[] = { "fsub", "fsubr", "fsubp", "fsubrp",
					     "fdiv", "fdivr", "fdivp", "fdivrp" };
	if (instruction->raw.modrm.mod != 3 || (instruction->opcode != 0xdc && instruction->opcode != 0xde))
		return name;
	for (size_t i = 0; i < ARRAY_LEN(pairs); i++)
		if (!strcmp(name, pairs[i]))
			return pairs[i ^ 1];
	return name;
}

static const char *rename_plainly(const ZydisDecodedInstruction *instruction, const char *name)
{
	switch (instruction->mnemonic) {
	case ZYDIS_MNEMONIC_CBW:
		return "cbtw";
	case ZYDIS_MNEMONIC_CWDE:
		return "cwtl";
	case ZYDIS_MNEMONIC_CDQE:
		return "cltq";
	case ZYDIS_MNEMONIC_CWD:
		return "cwtd";
	case ZYDIS_MNEMONIC_CDQ:
		return "cltd";
	case ZYDIS_MNEMONIC_CQO:
		return "cqto";
	case ZYDIS_MNEMONIC_MOV:
		return instruction->raw.imm[0].size == 64 || instruction->raw.disp.size == 64 ? "movabs"
											      : name;
	default:
		return *name == 'f' ? rename_x87(instruction, name) : name;
	}
}

const char *x86_predicate_of(const struct x86_decoded *decoded)
{
	static const char *const of_reals[] = { "eq",	  "lt",	     "le",     "unord",	   "neq",    "nlt",
						"nle",	  "ord",     "eq_uq",  "nge",	   "ngt",    "false",
						"neq_oq", "ge",	     "gt",     "true",	   "eq_os",  "lt_oq",
						"le_oq",  "unord_s", "neq_us", "nlt_uq",   "nle_uq", "ord_s",
						"eq_us",  "nge_uq",  "ngt_uq", "false_os", "neq_os", "ge_oq",
						"gt_oq",  "true_us" };
	const char *name = name_of(decoded);
	const ZydisDecodedInstruction *instruction = &decoded->instruction;
	uint64_t number = instruction->raw.imm[0].value.u;
	if (!instruction->raw.imm[0].size || !strstr(name, "cmp"))
		return NULL;
	if (has_word("vpcmpb vpcmpw vpcmpd vpcmpq vpcmpub vpcmpuw vpcmpud vpcmpuq", name))
		return number < 8 && number % 4 != 3 ? of_reals[number] : NULL;
	bool is_extended = *name == 'v';
	return has_word("cmpps cmppd cmpss cmpsd", name + is_extended) && number < (is_extended ? 32 : 8)
		       ? of_reals[number]
		       : NULL;
}

static void add_prefixes(const ZydisDecodedInstruction *instruction, struct text *out)
{
	static const struct {
		ZydisInstructionAttributes attribute;
		const char *text;
	} prefixes[] = {
		{ ZYDIS_ATTRIB_HAS_XACQUIRE, "xacquire " }, { ZYDIS_ATTRIB_HAS_XRELEASE, "xrelease " },
		{ ZYDIS_ATTRIB_HAS_LOCK, "lock " },	    { ZYDIS_ATTRIB_HAS_REP, "rep " },
		{ ZYDIS_ATTRIB_HAS_REPE, "repz " },	    { ZYDIS_ATTRIB_HAS_REPNE, "repnz " },
		{ ZYDIS_ATTRIB_HAS_NOTRACK, "notrack " },   { ZYDIS_ATTRIB_HAS_BND, "bnd " }
	};
	for (size_t i = 0; i < ARRAY_LEN(prefixes); i++)
		if (instruction->attributes & prefixes[i].attribute)
			text_add_string(out, prefixes[i].text);
	text_add_string(out, instruction->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ? "l" : "");
}

void x86_add_att_mnemonic(const struct x86_decoded *decoded, struct text *out)
{
	const ZydisDecodedInstruction *instruction = &decoded->instruction;
	const char *name = rename_plainly(instruction, name_of(decoded)),
		   *predicate = x86_predicate_of(decoded);
	add_prefixes(instruction, out);
	if (starts_with(name, "movzx") || starts_with(name, "movsx")) {
		text_format(out, "%.4s%s%s", name, size_letter(decoded->operands[1].size),
			    size_letter(decoded->operands[0].size));
	} else if (predicate) {
		const char *rest = strstr(name, "cmp") + strlen("cmp");
		text_format(out, "%.*s%s%s", (int)(rest - name), name, predicate, rest);
	} else if (instruction->meta.category == ZYDIS_CATEGORY_STRINGOP) {
		text_format(out, "%.4s%s", name, size_letter(instruction->operand_width));
	} else {
		x86_add_word(name, strlen(name), out);
		text_add_string(out, suffix_of(decoded, name));
	}
}
