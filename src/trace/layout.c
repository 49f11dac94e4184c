#include "trace/layout.h"

#include "trace/scan.h"

#define FIELD_LABEL "\tfield:"

/* Raw data is part of a record, whose size is a 16-bit number. No tracepoint has a tenth as many fields. */
enum {
	MAX_OFFSET = UINT16_MAX,
	MAX_FIELDS = 2048
};

/* Takes the name and the bounds off "TYPE NAME" or "TYPE NAME[BOUNDS]", and returns the bounds. */
static struct cursor split_declaration(struct cursor *declaration, struct cursor *name)
{
	struct cursor bounds = cursor_at(*declaration, cursor_left(declaration));
	while (cursor_left(declaration) && declaration->end[-1] == ']') {
		const uint8_t *bracket = memrchr(declaration->pos, '[', cursor_left(declaration));
		bounds.pos = declaration->end = bracket ? bracket : declaration->pos;
	}
	*name = *declaration;
	while (cursor_left(declaration) && scan_is_word_character((char)declaration->end[-1]))
		declaration->end--;
	name->pos = declaration->end;
	return bounds;
}

static uint8_t element_size(const struct trace_layout *layout, struct cursor type, struct cursor bounds,
			    uint32_t size)
{
	uint64_t count = scan_skip(&bounds, "[") ? scan_digits(&bounds, 10) : 0;
	if (scan_equals(bounds, "]") && count && is_integer_size(size / count))
		return (uint8_t)(size / count);
	uint8_t named =
		scan_contains(type, "*") ? layout->long_size : c_type_named(type, layout->long_size).size;
	return named ? named : 1;
}

static bool is_common(struct cursor name)
{
	return scan_skip(&name, "common_");
}

static uint32_t take_property(struct cursor *line, const char *label)
{
	scan_until(line, label);
	uint64_t value = scan_digits(line, 10);
	if (value > MAX_OFFSET)
		cursor_fail(line);
	return (uint32_t)value;
}

/* "DECLARATION; offset:N; size:N; signed:N;", of which the oldest kernels lack the last. */
static bool parse_field(const struct trace_layout *layout, struct cursor line, struct trace_field *field)
{
	struct cursor type = scan_until(&line, ";"), bounds = split_declaration(&type, &field->name);
	field->offset = take_property(&line, "offset:");
	field->size = take_property(&line, "size:");
	if (field->size == 4 && scan_contains(type, "__data_loc "))
		field->kind = TRACE_DYNAMIC;
	else if (field->size == 4 && scan_contains(type, "__rel_loc "))
		field->kind = TRACE_RELATIVE;
	else if (cursor_left(&bounds) || !is_integer_size(field->size))
		field->kind = TRACE_ARRAY;
	field->type.size = field->kind == TRACE_NUMBER ? (uint8_t)field->size
						       : element_size(layout, type, bounds, field->size);
	field->type.is_signed = scan_contains(line, "signed:1");
	field->is_common = is_common(field->name);
	field->may_be_text =
		scan_contains(type, "char") || scan_contains(type, "u8") || scan_contains(type, "s8");
	field->may_be_address =
		scan_contains(type, "*") || (!field->type.is_signed && scan_contains(type, "long"));
	return !line.failed && cursor_left(&field->name);
}

struct wick_error *trace_layout_parse(struct trace_layout *layout, struct cursor file)
{
	struct cursor lines = scan_until(&file, "\nprint fmt:");
	layout->print_format = file;
	while (cursor_left(&lines)) {
		struct cursor line = scan_until(&lines, "\n");
		struct trace_field field = { 0 };
		if (!scan_skip(&line, FIELD_LABEL))
			continue;
		if (layout->fields.len == MAX_FIELDS || !parse_field(layout, line, &field))
			return error_new("its field number %zu is damaged", layout->fields.len + 1);
		TRY_ALLOC(vec_push(&layout->fields, field));
	}
	return layout->fields.len ? NULL : error_new("it lists no fields");
}

bool trace_next_own_field(struct cursor *lines, struct cursor *declaration, struct cursor *name)
{
	while (cursor_left(lines)) {
		struct cursor line = scan_until(lines, "\n");
		if (!scan_skip(&line, FIELD_LABEL))
			continue;
		struct cursor type = *declaration = scan_until(&line, ";");
		split_declaration(&type, name);
		if (!is_common(*name))
			return true;
	}
	return false;
}

const struct trace_field *trace_layout_find(const struct trace_layout *layout, struct cursor name)
{
	vec_each(field, &layout->fields)
		if (cursor_left(&field->name) == cursor_left(&name) &&
		    !memcmp(field->name.pos, name.pos, cursor_left(&name)))
			return field;
	return NULL;
}

struct cursor trace_field_bytes(const struct trace_field *field, struct cursor raw)
{
	struct cursor own =
		field->size ? cursor_slice(raw, field->offset, field->size) : cursor_at(raw, field->offset);
	if (field->kind < TRACE_DYNAMIC || own.failed)
		return own;
	uint32_t place = cursor_u32(&own),
		 base = field->kind == TRACE_RELATIVE ? field->offset + field->size : 0;
	return cursor_slice(raw, base + (place & 0xffff), place >> 16);
}
