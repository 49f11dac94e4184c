/* A byte of hash for each register that calls preserve, by which a history tells one call from another. */
#pragma once

#include "unwind/arch.h"

enum {
	UNMARKED = 16 /* the place of any other register */
};

struct register_marks {
	uint8_t bytes[UNMARKED + 1];
};

static inline uint16_t register_mark_place(const struct arch *arch, unsigned number)
{
	return arch->preserved & BIT(number)
		       ? (uint16_t)__builtin_popcountll(arch->preserved & (BIT(number) - 1))
		       : UNMARKED;
}

static ALWAYS_INLINE uint8_t register_mark(uint64_t value)
{
	return (uint8_t)(value * UINT64_C(0x9e3779b97f4a7c15) >> 56);
}

static inline struct register_marks register_marks_of(const struct arch *arch,
						      const struct unwind_state *state)
{
	struct register_marks marks = { 0 };
	uint8_t *next = marks.bytes;
	for (uint32_t rest = arch->preserved; rest; rest &= rest - 1)
		*next++ = register_mark(unwind_state_get(state, (unsigned)__builtin_ctz(rest)));
	return marks;
}

/* Where there are more than eight registers, some share a byte. */
static ALWAYS_INLINE uint64_t register_marks_digest(const struct register_marks *marks)
{
	uint64_t halves[2];
	memcpy(halves, marks->bytes, sizeof(halves));
	return halves[0] ^ halves[1];
}
