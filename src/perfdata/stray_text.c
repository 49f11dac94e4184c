#include "perfdata/stray_text.h"

enum {
	ESCAPE = 0x1b,
	UTF8_LIMIT = 0xf8,
};

static bool is_ascii_text(uint8_t byte)
{
	return (byte >= ' ' && byte <= '~') || byte == '\n' || byte == '\r' || byte == '\t' || byte == ESCAPE;
}

/* In either byte order, the second byte of a record is zero or above ASCII. */
bool stray_text_starts(struct cursor bytes)
{
	uint8_t first = cursor_u8(&bytes), second = cursor_u8(&bytes);
	return is_ascii_text(first) && is_ascii_text(second);
}

size_t stray_text_length(struct cursor bytes)
{
	for (size_t length = 0;; length++) {
		uint8_t byte = cursor_u8(&bytes);
		if (is_ascii_text(byte) || (byte > INT8_MAX && byte < UTF8_LIMIT))
			continue;
		/* The low byte of a type may pass for a letter. */
		bool follows_type = !byte && !bytes.failed && length && bytes.swap == HOST_BIG_ENDIAN;
		return length - follows_type;
	}
}
