#include "perfdata/device_files.h"

#include "perfdata/encode.h"

enum wire_type {
	WIRE_NUMBER = 0,
	WIRE_EIGHT_BYTES = 1,
	WIRE_BYTES = 2,
	WIRE_FOUR_BYTES = 5,
};

enum file_field {
	FILE_PATH = 1,
	FILE_KIND,
	FILE_FIRST_ADDRESS,
	FILE_SYMBOL,
	FILE_DEX_PART,
	FILE_ELF_PART,
	FILE_MODULE_PART,
};

enum symbol_field {
	SYMBOL_ADDRESS = 1,
	SYMBOL_SIZE,
	SYMBOL_NAME,
};

/* Of a protocol buffer. It has either a value or bytes. */
struct field {
	uint64_t number, value;
	struct cursor bytes;
};

static bool field_next(struct cursor *c, struct field *field)
{
	if (!cursor_left(c))
		return false;
	uint64_t tag = cursor_uleb(c), type = tag & 7, size = 0;
	*field = (struct field){ tag >> 3, type == WIRE_NUMBER ? cursor_uleb(c) : 0 };
	if (type == WIRE_BYTES)
		size = cursor_uleb(c);
	else if (type == WIRE_EIGHT_BYTES || type == WIRE_FOUR_BYTES)
		size = type == WIRE_EIGHT_BYTES ? 8 : 4;
	else if (type != WIRE_NUMBER)
		cursor_fail(c);
	field->bytes = cursor_split(c, size, 1);
	return !c->failed;
}

static void read_message(struct cursor *c, struct device_file *file)
{
	file->symbols = *c;
	for (struct field field, inner; field_next(c, &field);) {
		if (field.number == FILE_PATH)
			file->path = field.bytes;
		else if (field.number == FILE_KIND)
			file->kind = (uint32_t)field.value;
		else if (field.number == FILE_FIRST_ADDRESS)
			file->first_address = field.value;
		else if (field.number == FILE_ELF_PART || field.number == FILE_MODULE_PART)
			file->first_offset =
				field_next(&field.bytes, &inner) && inner.number == 1 ? inner.value : 0;
	}
}

static struct cursor take_name(struct cursor *c)
{
	const char *name = cursor_string(c);
	return cursor_over(name, strlen(name), false);
}

static bool take_plain_symbol(struct cursor *c, struct device_symbol *symbol)
{
	symbol->address = cursor_u64(c);
	symbol->size = cursor_u32(c);
	symbol->name = take_name(c);
	return !c->failed;
}

static void read_plain(struct cursor *c, struct device_file *file)
{
	file->path = take_name(c);
	file->kind = cursor_u32(c);
	file->first_address = cursor_u64(c);
	uint32_t count = cursor_u32(c);
	file->symbols = *c;
	for (struct device_symbol symbol; count && take_plain_symbol(c, &symbol);)
		count--;
	file->symbols.end = c->pos;
	if (file->kind != DEVICE_DEX && cursor_left(c))
		file->first_offset = cursor_u64(c);
}

bool device_file_next(struct cursor *section, unsigned feature, struct device_file *file)
{
	if (!cursor_left(section))
		return false;
	uint32_t size = cursor_u32(section);
	struct cursor entry = cursor_split(section, size, 1);
	*file = (struct device_file){ .path = cursor_over(NULL, 0, false),
				      .first_offset = NO_FILE_OFFSET,
				      .is_protobuf = feature == FEATURE_DEVICE_FILES2 };
	if (file->is_protobuf)
		read_message(&entry, file);
	else
		read_plain(&entry, file);
	if (entry.failed)
		cursor_fail(section);
	return !entry.failed;
}

bool device_symbol_next(struct device_file *file, struct device_symbol *symbol)
{
	if (!file->is_protobuf)
		return cursor_left(&file->symbols) && take_plain_symbol(&file->symbols, symbol);
	struct field outer;
	do {
		if (!field_next(&file->symbols, &outer))
			return false;
	} while (outer.number != FILE_SYMBOL);
	*symbol = (struct device_symbol){ .name = cursor_over(NULL, 0, false) };
	for (struct field field; field_next(&outer.bytes, &field);) {
		if (field.number == SYMBOL_ADDRESS)
			symbol->address = field.value;
		else if (field.number == SYMBOL_SIZE)
			symbol->size = field.value;
		else if (field.number == SYMBOL_NAME)
			symbol->name = field.bytes;
	}
	if (outer.bytes.failed)
		cursor_fail(&file->symbols);
	return !outer.bytes.failed;
}

static void put_name(struct text *out, struct cursor name)
{
	text_add(out, name.pos, cursor_left(&name));
	text_add_char(out, '\0');
}

void device_symbol_put(struct text *out, const struct device_symbol *symbol)
{
	put_u64(out, symbol->address);
	put_u32(out, (uint32_t)MIN(symbol->size, UINT32_MAX));
	put_name(out, symbol->name);
}

void device_file_put(struct text *out, struct device_file file)
{
	AUTO(text_release) struct text entry = { .swap = out->swap };
	struct cursor symbols = file.symbols;
	uint32_t count = 0;
	for (struct device_symbol symbol; device_symbol_next(&file, &symbol);)
		count++;
	put_name(&entry, file.path);
	put_u32(&entry, file.kind);
	put_u64(&entry, file.first_address);
	put_u32(&entry, count);
	text_add(&entry, symbols.pos, cursor_left(&symbols));
	if (file.kind == DEVICE_ELF || file.kind == DEVICE_KERNEL_MODULE)
		put_u64(&entry, file.first_offset);
	put_u32(out, (uint32_t)entry.len);
	text_add(out, entry.data, entry.len);
	out->failed |= entry.failed;
}
