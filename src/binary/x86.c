#include "base/shared_library.h"
#include "binary/x86_library.h"

/* Its structures change between versions, so it is the one whose headers we were built with. */
#define LIBRARY_FORMAT "libZydis.so.%u.%u"

static void prepare_formatter(const struct x86 *x86, ZydisFormatter *formatter, ZydisFormatterStyle style)
{
	x86->FormatterInit(formatter, style);
	x86->FormatterSetProperty(formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
	static const ZydisFormatterProperty paddings[] = { ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
							   ZYDIS_FORMATTER_PROP_DISP_PADDING,
							   ZYDIS_FORMATTER_PROP_IMM_PADDING };
	for (size_t i = 0; i < ARRAY_LEN(paddings); i++)
		x86->FormatterSetProperty(formatter, paddings[i], ZYDIS_PADDING_DISABLED);
}

static void prepare(struct x86 *x86)
{
	static const ZydisMachineMode modes[] = { ZYDIS_MACHINE_MODE_LONG_COMPAT_16,
						  ZYDIS_MACHINE_MODE_LONG_COMPAT_32,
						  ZYDIS_MACHINE_MODE_LONG_64 };
	static const ZydisStackWidth widths[] = { ZYDIS_STACK_WIDTH_16, ZYDIS_STACK_WIDTH_32,
						  ZYDIS_STACK_WIDTH_64 };
	for (size_t i = 0; i < ARRAY_LEN(modes); i++) {
		x86->DecoderInit(&x86->full[i], modes[i], widths[i]);
		x86->quick[i] = x86->full[i];
		x86->DecoderEnableMode(&x86->quick[i], ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
	}
	prepare_formatter(x86, &x86->formatter, ZYDIS_FORMATTER_STYLE_ATT);
	prepare_formatter(x86, &x86->intel, ZYDIS_FORMATTER_STYLE_INTEL);
	x86->FormatterSetProperty(&x86->intel, ZYDIS_FORMATTER_PROP_FORCE_SIZE, ZYAN_TRUE);
}

struct wick_error *x86_open(struct x86 **out)
{
	AUTO(x86_drop) struct x86 *x86 = calloc(1, sizeof(*x86));
	AUTO(text_release) struct text name = { 0 };
	text_format(&name, LIBRARY_FORMAT, ZYDIS_VERSION_MAJOR(ZYDIS_VERSION),
		    ZYDIS_VERSION_MINOR(ZYDIS_VERSION));
	TRY_ALLOC(x86 && !name.failed);
	struct shared_library library = shared_library_open(text_string(&name));
#define LOAD(function) x86->function = shared_library_find(&library, "Zydis" #function)
	LOAD(DecoderInit);
	LOAD(DecoderEnableMode);
	LOAD(DecoderDecodeInstruction);
	LOAD(DecoderDecodeFull);
	LOAD(FormatterInit);
	LOAD(FormatterSetProperty);
	LOAD(FormatterFormatInstruction);
	LOAD(MnemonicGetString);
	LOAD(RegisterGetString);
#undef LOAD
	TRY(shared_library_check(&library, "reading x86 instructions", "Zydis"));
	prepare(x86);
	*out = MOVE(x86);
	return NULL;
}

void x86_free(struct x86 *x86)
{
	free(x86);
}

bool x86_decode_operands(const struct x86 *x86, struct cursor code, unsigned bits, struct x86_decoded *out)
{
	out->x86 = x86;
	if (!ZYAN_SUCCESS(x86->DecoderDecodeFull(&x86->full[x86_mode_of(bits)], code.pos, cursor_left(&code),
						 &out->instruction, out->operands)))
		return false;
	/* The library accepts what only the Knights Corner coprocessor ran, even with its mode for that off.
	 */
	ZydisISAExt extension = out->instruction.meta.isa_ext;
	return extension != ZYDIS_ISA_EXT_KNC && extension != ZYDIS_ISA_EXT_KNCE &&
	       extension != ZYDIS_ISA_EXT_KNCV;
}

enum x86_kind x86_kind_of(const ZydisDecodedInstruction *decoded)
{
	bool is_direct = decoded->raw.imm[0].is_relative;
	uint8_t opcode = decoded->opcode;
	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_JMP:
		return is_direct ? X86_JUMP : X86_INDIRECT_JUMP;
	case ZYDIS_MNEMONIC_CALL:
		if (is_direct)
			return X86_CALL;
		return opcode == 0xff && decoded->raw.modrm.reg == 2 ? X86_INDIRECT_CALL : X86_FAR_CALL;
	case ZYDIS_MNEMONIC_RET:
		return opcode & 8 ? X86_FAR_RETURN : X86_RETURN;
	case ZYDIS_MNEMONIC_SYSCALL:
	case ZYDIS_MNEMONIC_SYSENTER:
		return X86_SYSTEM_CALL;
	case ZYDIS_MNEMONIC_SYSRET:
	case ZYDIS_MNEMONIC_SYSEXIT:
		return X86_SYSTEM_RETURN;
	case ZYDIS_MNEMONIC_INT:
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_INTO:
		return X86_INTERRUPT;
	case ZYDIS_MNEMONIC_IRET:
	case ZYDIS_MNEMONIC_IRETD:
	case ZYDIS_MNEMONIC_IRETQ:
	case ZYDIS_MNEMONIC_UIRET:
		return X86_INTERRUPT_RETURN;
	case ZYDIS_MNEMONIC_VMLAUNCH:
	case ZYDIS_MNEMONIC_VMRESUME:
		return X86_VM_ENTRY;
	case ZYDIS_MNEMONIC_XBEGIN: /* only an abort goes to its target */
		return X86_PLAIN;
	default:
		return is_direct ? X86_CONDITIONAL : X86_PLAIN;
	}
}

/* ERETS and ERETU, which are newer than the library. */
static bool returns_from_event(struct cursor code)
{
	uint8_t prefix = cursor_u8(&code);
	const uint8_t *rest = cursor_take(&code, 3, 1);
	return (prefix == 0xf2 || prefix == 0xf3) && rest && !memcmp(rest, "\x0f\x01\xca", 3);
}

struct x86_instruction x86_decode(const struct x86 *x86, struct cursor code, unsigned bits)
{
	if (bits == 64 && returns_from_event(code))
		return (struct x86_instruction){ 4, X86_INTERRUPT_RETURN };
	ZydisDecodedInstruction decoded;
	if (!ZYAN_SUCCESS(x86->DecoderDecodeInstruction(&x86->quick[x86_mode_of(bits)], NULL, code.pos,
							cursor_left(&code), &decoded)))
		return (struct x86_instruction){ 0 };
	int32_t displacement = decoded.raw.imm[0].is_relative ? (int32_t)decoded.raw.imm[0].value.s : 0;
	return (struct x86_instruction){ decoded.length, (uint8_t)x86_kind_of(&decoded), displacement };
}

/* The library has Intel's first name for each condition. Linux's tools have others for some. */
void x86_add_word(const char *word, size_t size, struct text *out)
{
	static const char *const stems[] = { "j", "set", "cmov" };
	static const char *const conditions[][2] = { { "z", "e" },   { "nz", "ne" }, { "nb", "ae" },
						     { "nbe", "a" }, { "nl", "ge" }, { "nle", "g" } };
	for (size_t i = 0; i < ARRAY_LEN(stems); i++) {
		size_t stem = strlen(stems[i]);
		for (size_t j = 0; starts_with(word, stems[i]) && j < ARRAY_LEN(conditions); j++) {
			if (size == stem + strlen(conditions[j][0]) &&
			    starts_with(word + stem, conditions[j][0])) {
				text_add(out, word, stem);
				text_add_string(out, conditions[j][1]);
				return;
			}
		}
	}
	text_add(out, word, size);
}

/* The library leaves out the star that tells an indirect branch from a direct one. */
static void add_line(const char *line, enum x86_kind kind, struct text *out)
{
	bool lacks_star = (kind == X86_INDIRECT_JUMP || kind == X86_INDIRECT_CALL || kind == X86_FAR_CALL) &&
			  !strpbrk(line, "*$");
	for (size_t size; line[size = strcspn(line, " ")]; line += size + 1) {
		x86_add_word(line, size, out);
		text_add_char(out, ' ');
	}
	text_add_string(out, lacks_star ? "*" : "");
	text_add_string(out, line);
}

bool x86_format(const struct x86 *x86, struct cursor code, unsigned bits, uint64_t address, struct text *out)
{
	struct x86_decoded decoded;
	const ZydisDecodedInstruction *raw = &decoded.instruction;
	char line[256];
	if (!x86_decode_operands(x86, code, bits, &decoded) ||
	    !ZYAN_SUCCESS(x86->FormatterFormatInstruction(&x86->formatter, raw, decoded.operands,
							  raw->operand_count_visible, line, sizeof(line),
							  address, NULL)))
		return false;
	add_line(line, x86_kind_of(raw), out);
	return true;
}
