#include "trace/c_type.h"

#include "trace/scan.h"

enum {
	LONG = UINT8_MAX
};

static const struct {
	const char *name;
	struct c_type type;
} names[] = {
	{ "char", { 1, true } },
	{ "short", { 2, true } },
	{ "long", { LONG, true } },
	{ "size_t", { LONG } },
	{ "ssize_t", { LONG, true } },
	{ "uint", { 4 } },
	{ "ulong", { LONG } },
	{ "pid_t", { 4, true } },
	{ "u8", { 1 } },
	{ "u16", { 2 } },
	{ "u32", { 4 } },
	{ "u64", { 8 } },
	{ "s8", { 1, true } },
	{ "s16", { 2, true } },
	{ "s32", { 4, true } },
	{ "s64", { 8, true } },
	{ "uint8_t", { 1 } },
	{ "uint16_t", { 2 } },
	{ "uint32_t", { 4 } },
	{ "uint64_t", { 8 } },
	{ "int8_t", { 1, true } },
	{ "int16_t", { 2, true } },
	{ "int32_t", { 4, true } },
	{ "int64_t", { 8, true } },
};

struct c_type c_type_named(struct cursor words, uint8_t long_size)
{
	struct c_type type = { 0 };
	bool is_unsigned = false;
	for (scan_skip_blanks(&words); scan_is_word_character(scan_peek(&words)); scan_skip_blanks(&words)) {
		scan_skip(&words, "__");
		struct cursor word = scan_word(&words);
		is_unsigned |= scan_equals(word, "unsigned");
		if (!type.size && (is_unsigned || scan_equals(word, "int")))
			type = C_INT;
		for (size_t i = 0; i < ARRAY_LEN(names); i++)
			if (scan_equals(word, names[i].name))
				type = type.size == LONG ? (struct c_type){ 8, true } : names[i].type;
	}
	return (struct c_type){ type.size == LONG ? long_size : type.size, type.is_signed && !is_unsigned };
}

struct c_type c_type_common(struct c_type a, struct c_type b)
{
	a = a.size < 4 ? C_INT : a;
	b = b.size < 4 ? C_INT : b;
	if (a.size == b.size)
		return (struct c_type){ a.size, a.is_signed && b.is_signed };
	return a.size > b.size ? a : b;
}
