/* Two ways of writing numbers that the kernel's formats are full of. */
#pragma once

#include "base/cursor.h"
#include "base/text.h"

static inline void add_prefixed_hex(struct text *out, uint64_t value)
{
	text_add_string(out, "0x");
	text_add_hex(out, value, 0);
}

/* Two digits for each byte, with the separator between bytes. */
static inline void add_hex_bytes(struct text *out, struct cursor bytes, const char *separator)
{
	for (const char *lead = ""; cursor_left(&bytes); lead = separator) {
		uint8_t byte = cursor_u8(&bytes);
		text_add_string(out, lead);
		text_add_char(out, "0123456789abcdef"[byte >> 4]);
		text_add_char(out, "0123456789abcdef"[byte & 15]);
	}
}
