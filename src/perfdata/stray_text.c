#include "perfdata/stray_text.h"

#include "perfdata/salvage.h"

enum {
	ESCAPE = 0x1b,
	UTF8_FIRST_LEAD = 0xc2,
	UTF8_LIMIT = 0xf8,
};

static bool is_ascii_text(uint8_t byte)
{
	return (byte >= ' ' && byte <= '~') || (byte >= '\a' && byte <= '\r') || byte == ESCAPE;
}

static bool starts_with_character(struct cursor bytes)
{
	uint8_t first = cursor_u8(&bytes), second = cursor_u8(&bytes);
	return is_ascii_text(first) ||
	       (first >= UTF8_FIRST_LEAD && first < UTF8_LIMIT && (second & 0xc0) == 0x80);
}

/* Only then does a record start with its type's low byte, which may pass for a letter. */
static bool is_little_endian(struct cursor bytes)
{
	return bytes.swap == HOST_BIG_ENDIAN;
}

size_t stray_text_length(struct cursor bytes)
{
	for (size_t length = 0;; length++) {
		uint8_t byte = cursor_u8(&bytes);
		if (is_ascii_text(byte) || (byte > INT8_MAX && byte < UTF8_LIMIT))
			continue;
		bool follows_type = !byte && !bytes.failed && length && is_little_endian(bytes);
		return length - follows_type;
	}
}

/* A header's worth is enough for this, however long the text is. */
static size_t length_at_start(struct cursor bytes)
{
	bytes.end = bytes.pos + MIN(cursor_left(&bytes), RECORD_HEADER_SIZE);
	return starts_with_character(bytes) ? stray_text_length(bytes) : 0;
}

bool stray_text_or_record_starts(struct cursor bytes, bool *wants_more)
{
	if (cursor_left(&bytes) < RECORD_HEADER_SIZE)
		return *wants_more = true;
	struct record next = record_at(bytes.pos, bytes.swap);
	return length_at_start(bytes) ||
	       (next.type && record_has_usual_type(&next) && next.size >= RECORD_HEADER_SIZE);
}

/* One byte and a record's type also read as a vendor's type, so that record has to hold up. */
static bool precedes_record(struct cursor bytes, bool *wants_more)
{
	cursor_u8(&bytes);
	struct cursor type = bytes;
	struct record next;
	if (!record_type_name(cursor_u32(&type)))
		return false;
	if (record_take(&bytes, &next))
		return record_trailing_size(&next) || stray_text_or_record_starts(bytes, wants_more);
	*wants_more |= cursor_left(&bytes) < RECORD_HEADER_SIZE || next.size >= RECORD_HEADER_SIZE;
	return false;
}

bool stray_text_starts(struct cursor bytes, bool *wants_more)
{
	*wants_more |= cursor_left(&bytes) < RECORD_HEADER_SIZE;
	size_t length = length_at_start(bytes);
	if (length != 1 || !is_little_endian(bytes))
		return length;
	if (cursor_left(&bytes) > 1)
		return precedes_record(bytes, wants_more);
	/* A last byte may be all that is left of a record. An empty line is far likelier than that of an
	 * MMAP2. */
	uint8_t last = cursor_u8(&bytes);
	return last == '\n' || !record_type_name(last);
}

void stray_text_skip(struct cursor *bytes)
{
	if (stray_text_starts(*bytes, &(bool){ false }))
		cursor_take(bytes, stray_text_length(*bytes), 1);
}
