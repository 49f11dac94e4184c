#include "annotate/x86_text.h"

#define PREFIXES "lock rep repe repne notrack bnd xacquire xrelease"

/* Cuts the line into prefixes with the mnemonic, which stay, and operands, which are returned. */
static const char *cut_operands(char *line, const char **mnemonic)
{
	for (char *word = line;;) {
		char *end = strchrnul(word, ' ');
		bool is_last = !*end;
		*mnemonic = word;
		*end = '\0';
		if (is_last || !has_word(PREFIXES, word))
			return end + !is_last;
		*end = ' ';
		word = end + 1;
	}
}

static char size_letter(unsigned bits)
{
	return bits == 8 ? 'b' : bits == 16 ? 'w' : bits == 32 ? 'l' : 'q';
}

static void add_att_mnemonic(const struct x86_reading *reading, const char *mnemonic, struct text *out)
{
	static const char *const renamed[][2] = {
		{ "cbw", "cbtw" }, { "cwde", "cwtl" }, { "cdqe", "cltq" },
		{ "cwd", "cwtd" }, { "cdq", "cltd" },  { "cqo", "cqto" },
	};
	for (size_t i = 0; i < ARRAY_LEN(renamed); i++)
		mnemonic = strcmp(mnemonic, renamed[i][0]) ? mnemonic : renamed[i][1];
	if (starts_with(mnemonic, "movzx") || starts_with(mnemonic, "movsx"))
		text_format(out, "%.4s%c%c", mnemonic, size_letter(reading->operand_bits[1]),
			    size_letter(reading->operand_bits[0]));
	else
		x86_add_word(mnemonic, strlen(mnemonic), out);
}

struct instruction x86_text_add(const struct x86 *x86, struct cursor code, unsigned bits, uint64_t address,
				bool in_intel_syntax, struct text *out)
{
	struct x86_reading reading;
	if (!x86_read(x86, code, bits, address, in_intel_syntax, &reading)) {
		text_add_string(out, "(bad)");
		return (struct instruction){ 1 };
	}
	enum x86_kind kind = reading.instruction.kind;
	struct instruction instruction = {
		reading.instruction.size,
		.is_call = kind == X86_CALL || kind == X86_INDIRECT_CALL,
		.is_jump = kind == X86_JUMP || kind == X86_CONDITIONAL || kind == X86_INDIRECT_JUMP,
		.is_return = kind == X86_RETURN,
		.has_target = kind == X86_CALL || kind == X86_JUMP || kind == X86_CONDITIONAL,
		.has_reference = reading.has_reference,
		.address = reading.reference
	};
	if (instruction.has_target)
		instruction.address = address + instruction.size + (uint64_t)reading.instruction.displacement;
	instruction.address &= bits == 64 ? UINT64_MAX : UINT32_MAX;
	const char *mnemonic, *operands = cut_operands(reading.text, &mnemonic);
	size_t start = out->len;
	text_add(out, reading.text, (size_t)(mnemonic - reading.text));
	if (in_intel_syntax)
		x86_add_word(mnemonic, strlen(mnemonic), out);
	else
		add_att_mnemonic(&reading, mnemonic, out);
	if (*operands)
		instruction_add_gap(out, start);
	if (!in_intel_syntax && (kind == X86_INDIRECT_CALL || kind == X86_INDIRECT_JUMP) && *operands != '*')
		text_add_char(out, '*');
	for (const char *c = operands; *c && !instruction.has_target; c++)
		if (*c != ' ' || (in_intel_syntax && c[-1] != ',' && c[1] != '{'))
			text_add_char(out, *c);
	return instruction;
}
