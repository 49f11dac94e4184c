/* What the files that call Zydis share. */
#pragma once

#include <Zydis/Zydis.h>

#include "binary/x86.h"

struct x86 {
	__typeof__(ZydisDecoderInit) *DecoderInit;
	__typeof__(ZydisDecoderEnableMode) *DecoderEnableMode;
	__typeof__(ZydisDecoderDecodeInstruction) *DecoderDecodeInstruction;
	__typeof__(ZydisDecoderDecodeFull) *DecoderDecodeFull;
	__typeof__(ZydisFormatterInit) *FormatterInit;
	__typeof__(ZydisFormatterSetProperty) *FormatterSetProperty;
	__typeof__(ZydisFormatterFormatInstruction) *FormatterFormatInstruction;
	__typeof__(ZydisMnemonicGetString) *MnemonicGetString;
	__typeof__(ZydisRegisterGetString) *RegisterGetString;
	ZydisDecoder quick[3], full[3]; /* by x86_mode_of */
	ZydisFormatter formatter, intel;
};

struct x86_decoded {
	const struct x86 *x86;
	ZydisDecodedInstruction instruction;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static inline unsigned x86_mode_of(unsigned bits)
{
	return bits / 32;
}

/* False if the bytes are no instruction. */
bool x86_decode_operands(const struct x86 *x86, struct cursor code, unsigned bits, struct x86_decoded *out);
enum x86_kind x86_kind_of(const ZydisDecodedInstruction *decoded);
/* Appends a word of the library's, with the name that Linux's tools have for a condition. */
void x86_add_word(const char *word, size_t size, struct text *out);

/*
 * The library's own AT&T syntax loses the sizes of some operands and makes up suffixes for others, so these
 * write objdump's. The operands leave out a relative target.
 */
void x86_add_att_mnemonic(const struct x86_decoded *decoded, struct text *out);
void x86_add_att_operands(const struct x86_decoded *decoded, struct text *out);
/* The name of a comparison's predicate, if its mnemonic takes that in place of the last operand; or NULL. */
const char *x86_predicate_of(const struct x86_decoded *decoded);
