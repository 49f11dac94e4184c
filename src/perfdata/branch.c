#include "perfdata/branch.h"

#include <elf.h>

#include "perfdata/encode.h"

/* The flags are bit fields, which a big-endian compiler lays out from the top of the word. */
struct bit_fields {
	uint64_t word;
	bool from_top;
};

static ALWAYS_INLINE uint32_t take_bits(struct bit_fields *fields, unsigned width)
{
	uint64_t value = fields->from_top ? fields->word >> (64 - width) : fields->word & (BIT(width) - 1);
	fields->word = fields->from_top ? fields->word << width : fields->word >> width;
	return (uint32_t)value;
}

void branch_put(struct text *out, const struct branch *branch)
{
	const bool flags[] = { branch->is_mispredicted, branch->is_predicted, branch->is_in_transaction,
			       branch->is_abort };
	bool from_top = out->swap != HOST_BIG_ENDIAN;
	uint64_t word = (uint64_t)branch->cycles
			<< (from_top ? 64 - ARRAY_LEN(flags) - 16 : ARRAY_LEN(flags));
	for (size_t i = 0; i < ARRAY_LEN(flags); i++)
		word |= (uint64_t)flags[i] << (from_top ? 63 - i : i);
	put_words(out, (uint64_t[]){ branch->from, branch->to, word }, 3);
}

bool branch_next(struct cursor *branches, struct branch *out)
{
	if (cursor_left(branches) < sizeof(struct perf_branch_entry))
		return false;
	out->from = cursor_u64(branches);
	out->to = cursor_u64(branches);
	struct bit_fields flags = { cursor_u64(branches), branches->swap != HOST_BIG_ENDIAN };
	out->is_mispredicted = take_bits(&flags, 1);
	out->is_predicted = take_bits(&flags, 1);
	out->is_in_transaction = take_bits(&flags, 1);
	out->is_abort = take_bits(&flags, 1);
	out->cycles = (uint16_t)take_bits(&flags, 16);
	out->type = (uint8_t)take_bits(&flags, 4);
	out->speculation = (uint8_t)take_bits(&flags, 2);
	out->extended_type = (uint8_t)take_bits(&flags, 4);
	take_bits(&flags, 3); /* the privilege level */
	out->is_not_taken = take_bits(&flags, 1);
	out->unknown_flags = take_bits(&flags, 30);
	return true;
}

/* Gives bit fields that were laid out from one end of the word the same places from the other. */
static uint64_t mirror_flags(struct bit_fields flags)
{
	static const uint8_t widths[] = { 1, 1, 1, 1, 16, 4, 2, 4, 3, 1, 30 };
	uint64_t word = 0;
	for (unsigned i = 0, at = 0; i < ARRAY_LEN(widths); at += widths[i++])
		word |= (uint64_t)take_bits(&flags, widths[i]) << (flags.from_top ? at : 64 - at - widths[i]);
	return word;
}

struct perf_branch_entry branch_take_native(struct cursor *branches)
{
	uint64_t words[3];
	for (size_t i = 0; i < ARRAY_LEN(words); i++)
		words[i] = cursor_u64(branches);
	if (branches->swap)
		words[2] = mirror_flags((struct bit_fields){ words[2], !HOST_BIG_ENDIAN });
	struct perf_branch_entry entry;
	memcpy(&entry, words, sizeof(entry));
	return entry;
}

const char *branch_type_name(const struct branch *branch, uint16_t machine)
{
	static const char *const types[] = { "",	 "COND", "UNCOND",  "IND",    "CALL",
					     "IND_CALL", "RET",	 "SYSCALL", "SYSRET", "COND_CALL",
					     "COND_RET", "ERET", "IRQ",	    "SERROR", "NO_TX" };
	static const char *const faults[] = { "FAULT_ALGN", "FAULT_DATA", "FAULT_INST" };
	static const char *const own[][2] = {
		{ "ARCH_1", "ARM64_FIQ" },	  { "ARCH_2", "ARM64_DEBUG_HALT" },
		{ "ARCH_3", "ARM64_DEBUG_EXIT" }, { "ARCH_4", "ARM64_DEBUG_INST" },
		{ "ARCH_5", "ARM64_DEBUG_DATA" },
	};
	if (branch->type < ARRAY_LEN(types))
		return types[branch->type];
	if (branch->extended_type < ARRAY_LEN(faults))
		return faults[branch->extended_type];
	size_t number = branch->extended_type - ARRAY_LEN(faults);
	return number < ARRAY_LEN(own) ? own[number][machine == EM_AARCH64] : "UNKNOWN";
}

const char *branch_speculation_name(const struct branch *branch)
{
	static const char *const outcomes[] = { "", "SPEC_WRONG_PATH", "NON_SPEC_CORRECT_PATH",
						"SPEC_CORRECT_PATH" };
	return outcomes[branch->speculation];
}
