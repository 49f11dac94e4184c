#include "embedded/row.h"

#include "embedded/format.h"

_Static_assert(CFI_SAME == 0 && CFI_UNDEFINED == 1 && CFI_AT_OFFSET == 2 && CFI_IS_OFFSET == 3 &&
		       CFI_IN_REGISTER == 4 && CFI_AT_EXPRESSION == 5 && CFI_IS_EXPRESSION == 6,
	       "these numbers are part of the format");

enum row_flags {
	ROW_IS_SIGNAL_FRAME = 1,
	ROW_IS_BIG_ENDIAN = 2, /* the operands in its expressions are */
	ROW_HAS_FRAME_RECORD = 4,
	ROW_SWITCHES_STACKS = 8,
};

static void put_rule(struct text *out, const struct cfi_rule *rule)
{
	put_uleb(out, rule->kind);
	if (rule->kind >= CFI_AT_EXPRESSION)
		put_block(out, rule->expression, (size_t)rule->value);
	else if (rule->kind >= CFI_AT_OFFSET)
		put_sleb(out, rule->value);
}

void row_pack(const struct cfi_row *row, struct text *out)
{
	put_uleb(out, (row->is_signal_frame ? ROW_IS_SIGNAL_FRAME : 0u) |
			      (row->swap != HOST_BIG_ENDIAN ? ROW_IS_BIG_ENDIAN : 0u) |
			      (row->has_frame_record ? ROW_HAS_FRAME_RECORD : 0u) |
			      (row->switches_stacks ? ROW_SWITCHES_STACKS : 0u));
	put_uleb(out, row->return_register);
	put_uleb(out, row->cfa_register);
	put_rule(out, &row->cfa);
	for (unsigned number = 0; number < CFI_REGISTERS; number++) {
		if (row->rules[number].kind != CFI_SAME) {
			put_uleb(out, number);
			put_rule(out, &row->rules[number]);
		}
	}
}

static struct cfi_rule take_rule(struct cursor *c)
{
	uint64_t kind = cursor_uleb(c);
	struct cfi_rule rule = { kind <= CFI_IS_EXPRESSION ? (enum cfi_rule_kind)kind : CFI_SAME };
	if (kind > CFI_IS_EXPRESSION) {
		cursor_fail(c);
	} else if (kind >= CFI_AT_EXPRESSION) {
		struct cursor code = cursor_split(c, cursor_uleb(c), 1);
		rule.expression = code.pos;
		rule.value = (int64_t)cursor_left(&code);
	} else if (kind >= CFI_AT_OFFSET) {
		rule.value = cursor_sleb(c);
	}
	return rule;
}

bool row_unpack(struct cursor bytes, struct cfi_row *row)
{
	uint64_t flags = cursor_uleb(&bytes), return_register = cursor_uleb(&bytes);
	*row = (struct cfi_row){ .cfa_register = cursor_uleb(&bytes),
				 .return_register = (uint32_t)return_register,
				 .is_signal_frame = flags & ROW_IS_SIGNAL_FRAME,
				 .swap = !!(flags & ROW_IS_BIG_ENDIAN) != HOST_BIG_ENDIAN,
				 .has_frame_record = flags & ROW_HAS_FRAME_RECORD,
				 .switches_stacks = flags & ROW_SWITCHES_STACKS };
	row->cfa = take_rule(&bytes);
	while (cursor_left(&bytes)) {
		uint64_t number = cursor_uleb(&bytes);
		struct cfi_rule rule = take_rule(&bytes);
		if (number < CFI_REGISTERS)
			row->rules[number] = rule;
	}
	return !bytes.failed && return_register < CFI_REGISTERS;
}
