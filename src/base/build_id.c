#include "base/build_id.h"

#include <elf.h>

struct build_id build_id_from(const void *bytes, size_t size)
{
	struct build_id id = { 0 }, none = { 0 };
	if (!bytes)
		return none;
	id.size = (uint8_t)MIN(size, BUILD_ID_MAX);
	memcpy(id.bytes, bytes, id.size);
	return build_id_equal(&id, &none) ? none : id;
}

struct build_id build_id_from_notes(struct cursor notes, size_t alignment)
{
	while (cursor_left(&notes)) {
		struct cursor note = notes;
		uint64_t name_size = cursor_u32(&note), size = cursor_u32(&note);
		uint32_t type = cursor_u32(&note);
		const uint8_t *name = cursor_take(&note, name_size, 1);
		uint64_t body_at = ALIGN_UP(sizeof(Elf32_Nhdr) + name_size, alignment);
		struct cursor body = cursor_slice(notes, body_at, size);
		if (note.failed || body.failed)
			break;
		if (type == NT_GNU_BUILD_ID && name_size == 4 && !memcmp(name, "GNU", 4))
			return build_id_from(body.pos, size);
		cursor_take(&notes, ALIGN_UP(body_at + size, alignment), 1);
	}
	return (struct build_id){ 0 };
}

struct build_id build_id_parse(const char *hex, size_t length)
{
	uint8_t bytes[BUILD_ID_MAX] = { 0 };
	if (length % 2 || length > 2 * sizeof(bytes))
		return (struct build_id){ 0 };
	for (size_t i = 0; i < length; i++) {
		unsigned digit = (unsigned)(hex[i] - '0'), letter = (unsigned)((hex[i] | 0x20) - 'a');
		if (digit > 9 && letter > 5)
			return (struct build_id){ 0 };
		bytes[i / 2] = (uint8_t)(bytes[i / 2] << 4 | (int)(digit > 9 ? letter + 10 : digit));
	}
	return build_id_from(bytes, length / 2);
}

struct build_id_text build_id_format(const struct build_id *id)
{
	struct build_id_text text = { { 0 } };
	for (size_t i = 0; i < id->size; i++) {
		text.hex[2 * i] = "0123456789abcdef"[id->bytes[i] >> 4];
		text.hex[2 * i + 1] = "0123456789abcdef"[id->bytes[i] & 15];
	}
	return text;
}

struct build_id_spellings build_id_spell(const struct build_id *id)
{
	static const uint8_t usual_sizes[] = { 16, 8, BUILD_ID_MAX };
	struct build_id_spellings spellings = { id->size != 0, { *id } };
	for (size_t i = 0; id->size && i < ARRAY_LEN(usual_sizes); i++) {
		struct build_id other = build_id_from(id->bytes, usual_sizes[i]);
		if (other.size != id->size && build_id_equal(&other, id) &&
		    (other.size == BUILD_ID_MAX || id->size == BUILD_ID_MAX))
			spellings.ids[spellings.count++] = other;
	}
	return spellings;
}
