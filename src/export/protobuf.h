/* As much of the wire format of protocol buffers as writing takes. */
#pragma once

#include "base/text.h"

static inline void proto_add_varint(struct text *out, uint64_t value)
{
	char *room = text_room(out, 10);
	if (!room)
		return;
	for (; value >= 0x80; value >>= 7)
		*room++ = (char)(value | 0x80);
	*room++ = (char)value;
	out->len = (size_t)(room - out->data);
}

/* A field that is absent reads as 0. */
static inline void proto_add_number(struct text *out, unsigned field, uint64_t value)
{
	if (!value)
		return;
	proto_add_varint(out, field << 3);
	proto_add_varint(out, value);
}

/* Adds a string, a message or a packed list, and empties `content` for its next use. */
static inline void proto_move_in(struct text *out, unsigned field, struct text *content)
{
	proto_add_varint(out, field << 3 | 2);
	proto_add_varint(out, content->len);
	text_add(out, content->data, content->len);
	out->failed |= content->failed;
	content->len = 0;
}
