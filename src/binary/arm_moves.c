#include "binary/arm_moves.h"

static uint32_t field(uint32_t word, unsigned low, unsigned count)
{
	return word >> low & ((1u << count) - 1);
}

static int32_t extend_sign(uint32_t value, unsigned bits)
{
	return (int32_t)(value << (32 - bits)) >> (32 - bits);
}

static uint32_t rotate_right(uint32_t value, unsigned count)
{
	return value >> count | value << (-count & 31);
}

static struct arm_move add(uint32_t target, uint32_t source, uint32_t amount, bool subtracts)
{
	if (target == ARM_PC)
		return (struct arm_move){ source == ARM_LR && !amount ? ARM_RETURN : ARM_OBSCURE };
	return (struct arm_move){ ARM_ADD, (int32_t)(subtracts ? -amount : amount), 0, (uint8_t)target,
				  (uint8_t)source };
}

static struct arm_move transfer(bool pops, uint32_t registers, uint32_t bytes)
{
	return (struct arm_move){ pops ? ARM_POP : ARM_PUSH, (int32_t)bytes, (uint16_t)registers };
}

static struct arm_move transfer_list(bool pops, uint32_t registers)
{
	return transfer(pops, registers, 4 * (uint32_t)__builtin_popcount(registers));
}

static struct arm_move writing(uint32_t target)
{
	return (struct arm_move){ target == ARM_SP   ? ARM_RESIZE
				  : target == ARM_PC ? ARM_OBSCURE
						     : ARM_OTHER };
}

/* But for their top four bits, these have one encoding in both sets. */
static bool decode_shared(uint32_t word, struct arm_move *move)
{
	uint32_t list = word & 0x0fff0000, vectors = word & 0x0fbf0e00;
	if (list == 0x092d0000 || list == 0x08bd0000)
		*move = transfer_list(list == 0x08bd0000, field(word, 0, 16));
	else if (vectors == 0x0d2d0a00 || vectors == 0x0cbd0a00)
		*move = transfer(vectors == 0x0cbd0a00, 0, 4 * field(word, 0, 8));
	else
		return false;
	return true;
}

static struct arm_move decode_arm_data(uint32_t word)
{
	uint32_t operation = field(word, 21, 4), target = field(word, 12, 4), source = field(word, 16, 4);
	bool is_immediate = field(word, 25, 1), subtracts = operation == 2;
	if (is_immediate && (subtracts || operation == 4))
		return add(target, source, rotate_right(field(word, 0, 8), 2 * field(word, 8, 4)), subtracts);
	if ((word & 0x0fef0ff0) == 0x01a00000)
		return add(target, field(word, 0, 4), 0, false);
	if ((word & 0x0fff00f0) == 0x016d00f0) /* strd Rt, [sp, #-n]! */
		return transfer(false, 3u << target, field(word, 8, 4) << 4 | field(word, 0, 4));
	if ((word & 0x0fff00f0) == 0x00cd00d0) /* ldrd Rt, [sp], #n */
		return transfer(true, 3u << target, field(word, 8, 4) << 4 | field(word, 0, 4));
	bool is_other_kind = operation / 4 == 2 || (!is_immediate && (word & 0x90) == 0x90);
	/* A jump into the table that follows may as well go to its first case. */
	return is_other_kind || (target == ARM_PC && source == ARM_PC) ? (struct arm_move){ ARM_OTHER }
								       : writing(target);
}

struct arm_move arm_decode(struct cursor *code)
{
	uint32_t word = cursor_u32(code), condition = field(word, 28, 4), first = field(word, 12, 4);
	struct arm_move move = { ARM_OTHER };
	if (condition == 15)
		return (struct arm_move){ field(word, 25, 3) == 5 ? ARM_CALL : ARM_OTHER };
	if (field(word, 24, 4) == 11 || (word & 0x0ffffff0) == 0x012fff30)
		return (struct arm_move){ ARM_CALL };
	if (field(word, 24, 4) == 10)
		return (struct arm_move){ condition == 14 ? ARM_JUMP : ARM_BRANCH,
					  4 * extend_sign(word, 24) + 8 };
	if ((word & 0x0ffffff0) == 0x012fff10)
		return add(ARM_PC, field(word, 0, 4), 0, false);
	if ((word & 0x0fff0000) == 0x052d0000 || (word & 0x0fff0000) == 0x049d0000)
		return transfer(field(word, 20, 1), 1u << first, field(word, 0, 12));
	if ((word & 0x0c100000) == 0x04100000 && (word & 0x02000010) != 0x02000010) /* a load */
		return writing(first);
	return decode_shared(word, &move) || field(word, 26, 2) ? move : decode_arm_data(word);
}

static uint32_t thumb_constant(uint32_t bits)
{
	static const uint32_t patterns[] = { 1, 0x00010001, 0x01000100, 0x01010101 };
	return bits < 0x400 ? field(bits, 0, 8) * patterns[bits >> 8]
			    : rotate_right(0x80 | field(bits, 0, 7), bits >> 7);
}

static struct arm_move decode_wide_branch(uint32_t word)
{
	if (field(word, 14, 1))
		return (struct arm_move){ ARM_CALL };
	uint32_t near = field(word, 26, 1) << 19 | field(word, 11, 1) << 18 | field(word, 13, 1) << 17 |
			field(word, 16, 6) << 11 | field(word, 0, 11);
	if (!field(word, 12, 1))
		return (struct arm_move){ field(word, 23, 3) == 7 ? ARM_OTHER : ARM_BRANCH,
					  2 * extend_sign(near, 20) + 4 };
	uint32_t sign = field(word, 26, 1), first = field(word, 13, 1) == sign,
		 second = field(word, 11, 1) == sign;
	uint32_t halves =
		sign << 23 | first << 22 | second << 21 | field(word, 16, 10) << 11 | field(word, 0, 11);
	return (struct arm_move){ ARM_JUMP, 2 * extend_sign(halves, 24) + 4 };
}

static struct arm_move decode_wide_thumb(uint32_t word)
{
	uint32_t high = word >> 16, first = field(word, 12, 4), target = field(word, 8, 4);
	uint32_t bits = field(word, 26, 1) << 11 | field(word, 12, 3) << 8 | field(word, 0, 8);
	struct arm_move move = { ARM_OTHER };
	if ((word & 0xf8008000) == 0xf0008000)
		return decode_wide_branch(word);
	if (high == 0xe96d || high == 0xe8fd) /* strd and ldrd that move the stack pointer */
		return transfer(high == 0xe8fd, 1u << first | 1u << target, 4 * field(word, 0, 8));
	if ((word & 0xffff0f00) == 0xf84d0d00 || (word & 0xffff0f00) == 0xf85d0b00)
		return transfer(high == 0xf85d, 1u << first, field(word, 0, 8));
	if (((high & 0xfbe0) == 0xf100 || (high & 0xfbe0) == 0xf1a0) && target != ARM_PC)
		return add(target, high % 16, thumb_constant(bits), high & 0x80);
	if ((high & 0xfbf0) == 0xf200 || (high & 0xfbf0) == 0xf2a0)
		return add(target, high % 16, bits, high & 0x80);
	if ((word & 0xfff0ffe0) == 0xe8d0f000) /* a jump through a table */
		return writing(ARM_PC);
	if ((high & 0xff70) == 0xf850) /* a load */
		return writing(first);
	if ((high & 0xfe00) == 0xea00 ||
	    (high & 0xf800) == 0xf000) /* with the pc as its target it compares */
		return target == ARM_SP ? writing(target) : move;
	return field(word, 28, 4) == 14 && decode_shared(word, &move) ? move : (struct arm_move){ ARM_OTHER };
}

struct arm_move thumb_decode(struct cursor *code)
{
	uint32_t half = cursor_u16(code), low = field(half, 8, 3), byte = field(half, 0, 8);
	uint32_t target = field(half, 7, 1) << 3 | field(half, 0, 3), source = field(half, 3, 4);
	if (half >= 0xe800)
		return decode_wide_thumb(half << 16 | cursor_u16(code));
	if (half >= 0xe000)
		return (struct arm_move){ ARM_JUMP, 2 * extend_sign(half, 11) + 4 };
	if (half >= 0xd000 && half < 0xde00)
		return (struct arm_move){ ARM_BRANCH, 2 * extend_sign(half, 8) + 4 };
	if ((half & 0xf500) == 0xb100) /* if a register is zero, or is not */
		return (struct arm_move){ ARM_BRANCH,
					  (int32_t)(field(half, 9, 1) << 6 | field(half, 3, 5) << 1) + 4 };
	if ((half & 0xf000) == 0x3000)
		return add(low, low, byte, half & 0x800);
	if ((half & 0xf800) == 0xa800)
		return add(low, ARM_SP, 4 * byte, false);
	switch (half >> 8) {
	case 0x44:
		return writing(target);
	case 0x46:
		return add(target, source, 0, false);
	case 0x47:
		return half & 0x80 ? (struct arm_move){ ARM_CALL } : add(ARM_PC, source, 0, false);
	case 0xb0:
		return add(ARM_SP, ARM_SP, 4 * (byte & 0x7f), byte & 0x80);
	case 0xb4:
	case 0xb5:
		return transfer_list(false, byte | (low & 1) << ARM_LR);
	case 0xbc:
	case 0xbd:
		return transfer_list(true, byte | (low & 1) << ARM_PC);
	case 0xde: /* a trap, after which anything may come */
		return writing(ARM_PC);
	default:
		return (struct arm_move){ ARM_OTHER };
	}
}
