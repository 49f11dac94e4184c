/* What an instruction of 32-bit Arm does to the stack and to the flow, in either instruction set. */
#pragma once

#include "binary/exidx.h"

enum arm_action {
	ARM_OTHER,
	ARM_ADD,    /* target = source + amount */
	ARM_PUSH,   /* stores `registers` at the bottom of `amount` new bytes */
	ARM_POP,    /* loads them from the bottom of `amount` bytes that it gives up */
	ARM_RETURN, /* to the link register */
	ARM_JUMP,   /* by `amount` bytes, whatever the flags */
	ARM_BRANCH, /* the same, if a condition holds */
	ARM_CALL,
	ARM_RESIZE,  /* it moves the stack pointer by what a register holds */
	ARM_OBSCURE, /* it goes where a register or a table says */
};

/* An instruction with a condition counts as carried out, unless it is a branch. */
struct arm_move {
	enum arm_action action;
	int32_t amount;
	uint16_t registers;
	uint8_t target, source;
};

/* Each steps over one instruction. */
struct arm_move arm_decode(struct cursor *code);
struct arm_move thumb_decode(struct cursor *code);
