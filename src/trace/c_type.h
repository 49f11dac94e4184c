/* C's integer types, as the kernel's formats name them. */
#pragma once

#include "base/cursor.h"

struct c_type {
	uint8_t size; /* 1, 2, 4 or 8; 0 for a type that is not known */
	bool is_signed;
};

#define C_INT ((struct c_type){ 4, true })

/* The type that some words name, such as "const unsigned long". Anything after the words is ignored. */
struct c_type c_type_named(struct cursor words, uint8_t long_size);
/* The type in which C computes with two operands. */
struct c_type c_type_common(struct c_type a, struct c_type b);

/* Converts to a known type, and from there to 64 bits. */
static inline uint64_t c_type_convert(struct c_type type, uint64_t value)
{
	unsigned spare = (64 - 8u * type.size) % 64;
	return type.is_signed ? (uint64_t)((int64_t)(value << spare) >> spare) : value << spare >> spare;
}

static inline bool is_integer_size(uint64_t size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}
