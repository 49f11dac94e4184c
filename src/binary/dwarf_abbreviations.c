#include "binary/dwarf_abbreviations.h"

#include <dwarf.h>

/* An abbreviation is read again for each entry. Those of compilers stay below a hundred bytes. */
enum {
	MAX_ABBREVIATION_SIZE = 512
};

unsigned dwarf_form_size(const struct dwarf_format *format, uint64_t form)
{
	switch (form) {
	case DW_FORM_flag_present:
	case DW_FORM_implicit_const:
		return 0;
	case DW_FORM_data1:
	case DW_FORM_flag:
	case DW_FORM_ref1:
	case DW_FORM_strx1:
	case DW_FORM_addrx1:
		return 1;
	case DW_FORM_data2:
	case DW_FORM_ref2:
	case DW_FORM_strx2:
	case DW_FORM_addrx2:
		return 2;
	case DW_FORM_strx3:
	case DW_FORM_addrx3:
		return 3;
	case DW_FORM_data4:
	case DW_FORM_ref4:
	case DW_FORM_ref_sup4:
	case DW_FORM_strx4:
	case DW_FORM_addrx4:
		return 4;
	case DW_FORM_data8:
	case DW_FORM_ref8:
	case DW_FORM_ref_sup8:
	case DW_FORM_ref_sig8:
		return 8;
	case DW_FORM_data16:
		return 16;
	case DW_FORM_addr:
		return format->address_size;
	case DW_FORM_ref_addr:
		return format->version == 2 ? format->address_size : format->offset_size;
	case DW_FORM_strp:
	case DW_FORM_line_strp:
	case DW_FORM_strp_sup:
	case DW_FORM_sec_offset:
	case DW_FORM_GNU_ref_alt:
	case DW_FORM_GNU_strp_alt:
		return format->offset_size;
	default:
		return DWARF_VARYING;
	}
}

void dwarf_abbreviations_free(struct dwarf_abbreviations *table)
{
	if (!table)
		return;
	vec_release(&table->all);
	idmap_release(&table->by_code);
	free(table);
}

/* Units of one format may share a table. NULL when memory runs out. */
static struct dwarf_abbreviations *table_of(const struct dwarf_unit *unit)
{
	struct dwarf_file *file = unit->file;
	const struct dwarf_format *format = &unit->format;
	uint64_t key = unit->abbreviations_offset << 3 | (uint64_t)(format->version == 2) << 2 |
		       (uint64_t)(format->offset_size == 8) << 1 | (format->address_size == 8);
	uint32_t known = idmap_get(&file->table_by_key, key);
	if (known)
		return file->tables.items[known - 1];
	struct dwarf_abbreviations *table = calloc(1, sizeof(*table));
	if (!table || !vec_push(&file->tables, table)) {
		free(table);
		return NULL;
	}
	table->unread = cursor_at(dwarf_file_section(file, DWARF_ABBREVIATIONS), unit->abbreviations_offset);
	return idmap_put(&file->table_by_key, key, (uint32_t)file->tables.len) ? table : NULL;
}

static struct dwarf_abbreviation take_shape(struct cursor *c, const struct dwarf_format *format)
{
	struct dwarf_abbreviation shape = { .tag = (uint16_t)dwarf_uleb(c) };
	shape.has_children = cursor_u8(c);
	shape.attributes = c->pos;
	unsigned size = 0;
	for (uint64_t name = dwarf_uleb(c), form; (form = dwarf_uleb(c)) || name; name = dwarf_uleb(c)) {
		if (form == DW_FORM_implicit_const)
			cursor_sleb(c);
		shape.has_code |= name == DW_AT_high_pc || name == DW_AT_ranges;
		size += dwarf_form_size(format, form);
		if (c->pos - shape.attributes > MAX_ABBREVIATION_SIZE)
			cursor_fail(c);
	}
	shape.size = (uint16_t)MIN(size, DWARF_VARYING);
	return shape;
}

/* Returns the code of the one that it added, or 0 at the end. */
static uint64_t read_next(struct dwarf_abbreviations *table, const struct dwarf_unit *unit)
{
	struct cursor *c = &table->unread;
	struct dwarf_file *file = unit->file;
	if (!dwarf_file_may_read(file, DWARF_ABBREVIATIONS))
		return 0;
	const uint8_t *start = c->pos;
	uint64_t code = dwarf_uleb(c);
	struct dwarf_abbreviation shape =
		code ? take_shape(c, &unit->format) : (struct dwarf_abbreviation){ 0 };
	file->bytes_read[DWARF_ABBREVIATIONS] += (uint64_t)(c->pos - start);
	if (code && !c->failed && vec_push(&table->all, shape)) {
		bool is_in_order = code == table->all.len && code == table->in_order + 1;
		table->in_order += is_in_order;
		if (is_in_order || idmap_put(&table->by_code, code, (uint32_t)table->all.len))
			return code;
	}
	cursor_fail(c);
	return 0;
}

const struct dwarf_abbreviation *dwarf_abbreviation_search(struct dwarf_unit *unit, uint64_t code)
{
	struct dwarf_abbreviations *table = unit->abbreviations = unit->abbreviations ?: table_of(unit);
	if (!table)
		return NULL;
	uint64_t known = code <= table->in_order ? code : idmap_get(&table->by_code, code);
	if (known)
		return &table->all.items[known - 1];
	for (uint64_t read; (read = read_next(table, unit));)
		if (read == code)
			return vec_last(&table->all);
	return NULL;
}
