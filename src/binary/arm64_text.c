#include "binary/arm64_text.h"

#include <inttypes.h>

enum {
	ZERO_OR_STACK = 31 /* which of them depends on the operand */
};

static unsigned field(uint32_t word, unsigned low, unsigned width)
{
	return word >> low & ((1u << width) - 1);
}

static void add_register(bool is_wide, unsigned number, struct text *out)
{
	text_add_char(out, is_wide ? 'x' : 'w');
	if (number == ZERO_OR_STACK)
		text_add_string(out, "zr");
	else
		text_add_decimal(out, number, 0);
	text_add_string(out, ", ");
}

static void add_base(uint32_t word, struct text *out)
{
	if (field(word, 5, 5) == ZERO_OR_STACK)
		text_add_string(out, "[sp]");
	else
		text_format(out, "[x%u]", field(word, 5, 5));
}

static const char *size_suffix(uint32_t word)
{
	return field(word, 30, 2) == 0 ? "b" : field(word, 30, 2) == 1 ? "h" : "";
}

/* CAS, and CASP for pairs of registers. */
static bool add_compare_and_swap(uint32_t word, struct text *out)
{
	bool is_pair = !field(word, 23, 1), is_wide = field(word, 30, 2) == (is_pair ? 1 : 3);
	unsigned registers[] = { field(word, 16, 5), field(word, 0, 5) };
	if (is_pair && (field(word, 31, 1) || (registers[0] | registers[1]) & 1))
		return false;
	size_t start = out->len;
	text_format(out, "cas%s%s%s%s", is_pair ? "p" : "", field(word, 22, 1) ? "a" : "",
		    field(word, 15, 1) ? "l" : "", is_pair ? "" : size_suffix(word));
	instruction_add_gap(out, start);
	for (size_t i = 0; i < ARRAY_LEN(registers); i++)
		for (unsigned half = 0; half <= is_pair; half++)
			add_register(is_wide, registers[i] + half, out);
	add_base(word, out);
	return true;
}

/* LDADD and its kin, which are called STADD and so on if they drop what they load; SWP; and LDAPR. */
static bool add_atomic(uint32_t word, struct text *out)
{
	static const char *const operations[] = {
		"add", "clr", "eor", "set", "smax", "smin", "umax", "umin"
	};
	unsigned operation = field(word, 12, 4), result = field(word, 0, 5);
	bool acquires = field(word, 23, 1), is_wide = field(word, 30, 2) == 3;
	bool is_load = (word & 0x3ffffc00) == 0x38bfc000, is_swap = operation == 8;
	bool is_store = operation < 8 && !acquires && result == ZERO_OR_STACK;
	if (operation > 8 && !is_load)
		return false;
	size_t start = out->len;
	if (is_load)
		text_add_string(out, "ldapr");
	else
		text_format(out, "%s%s%s%s",
			    is_swap    ? "swp"
			    : is_store ? "st"
				       : "ld",
			    is_swap ? "" : operations[operation], acquires ? "a" : "",
			    field(word, 22, 1) ? "l" : "");
	text_add_string(out, size_suffix(word));
	instruction_add_gap(out, start);
	if (!is_load)
		add_register(is_wide, field(word, 16, 5), out);
	if (!is_store)
		add_register(is_wide, result, out);
	add_base(word, out);
	return true;
}

/* MOVZ and MOVN go by the value that they make, unless another form of them makes the same. */
static bool add_move(uint32_t word, struct text *out)
{
	bool is_wide = field(word, 31, 1), negates = !field(word, 30, 1);
	uint64_t value = field(word, 5, 16);
	unsigned shift = 16 * field(word, 21, 2);
	if ((shift && !value) || (!is_wide && (shift > 16 || (negates && value == UINT16_MAX))))
		return false;
	value = (negates ? ~(value << shift) : value << shift) & (is_wide ? UINT64_MAX : UINT32_MAX);
	text_add_string(out, "mov    ");
	add_register(is_wide, field(word, 0, 5), out);
	text_format(out, "#0x%" PRIx64, value);
	return true;
}

bool arm64_text_add(uint32_t word, struct instruction *instruction, struct text *out)
{
	/* They guard branches and return addresses. */
	static const struct {
		uint32_t word;
		const char *text;
	} guards[] = { { 0xd503233f, "paciasp" },  { 0xd503237f, "pacibsp" },  { 0xd50323bf, "autiasp" },
		       { 0xd50323ff, "autibsp" },  { 0xd50320ff, "xpaclri" },  { 0xd503241f, "bti" },
		       { 0xd503245f, "bti    c" }, { 0xd503249f, "bti    j" }, { 0xd50324df, "bti    jc" },
		       { 0xd65f0bff, "retaa" },	   { 0xd65f0fff, "retab" } };
	*instruction = (struct instruction){ sizeof(word) };
	for (size_t i = 0; i < ARRAY_LEN(guards); i++) {
		if (guards[i].word == word) {
			text_add_string(out, guards[i].text);
			instruction->is_return = starts_with(guards[i].text, "ret");
			return true;
		}
	}
	if ((word & 0x3f207c00) == 0x08207c00)
		return add_compare_and_swap(word, out);
	if ((word & 0x3f200c00) == 0x38200000)
		return add_atomic(word, out);
	return (word & 0x3f800000) == 0x12800000 && add_move(word, out);
}
