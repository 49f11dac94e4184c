#include "binary/dwarf_entry.h"

#include <dwarf.h>

#include "binary/dwarf_abbreviations.h"

static uint64_t take_fixed(struct cursor *c, unsigned size)
{
	if (size == 3) {
		uint64_t first = cursor_u8(c), rest = cursor_u16(c);
		return c->swap == HOST_BIG_ENDIAN ? first | rest << 8 : first << 16 | rest;
	}
	if (size && size <= 8)
		return cursor_uint(c, size);
	cursor_take(c, size, 1);
	return 0;
}

static uint64_t take_varying(struct cursor *c, uint64_t form)
{
	switch (form) {
	case DW_FORM_udata:
	case DW_FORM_ref_udata:
	case DW_FORM_strx:
	case DW_FORM_addrx:
	case DW_FORM_loclistx:
	case DW_FORM_rnglistx:
	case DW_FORM_GNU_addr_index:
	case DW_FORM_GNU_str_index:
		return dwarf_uleb(c);
	case DW_FORM_sdata:
		return (uint64_t)cursor_sleb(c);
	case DW_FORM_block:
	case DW_FORM_exprloc:
		cursor_take(c, dwarf_uleb(c), 1);
		return 0;
	case DW_FORM_block1:
		cursor_take(c, cursor_u8(c), 1);
		return 0;
	case DW_FORM_block2:
	case DW_FORM_block4:
		cursor_take(c, cursor_uint(c, form == DW_FORM_block2 ? 2 : 4), 1);
		return 0;
	default:
		cursor_fail(c);
		return 0;
	}
}

struct dwarf_value dwarf_value_take(struct cursor *c, const struct dwarf_format *format, uint64_t form)
{
	if (form == DW_FORM_indirect)
		form = dwarf_uleb(c);
	if (form == DW_FORM_string)
		return (struct dwarf_value){ form, .string = cursor_string(c) };
	unsigned size = dwarf_form_size(format, form);
	return (struct dwarf_value){ form, .number = size == DWARF_VARYING ? take_varying(c, form)
									   : take_fixed(c, size) };
}

/* DWARF_FIELDS for an attribute that is of no use here. */
static enum dwarf_field field_of(uint64_t attribute)
{
	switch (attribute) {
	case DW_AT_name:
		return DWARF_NAME;
	case DW_AT_linkage_name:
	case DW_AT_MIPS_linkage_name:
		return DWARF_LINKAGE_NAME;
	case DW_AT_abstract_origin:
	case DW_AT_specification:
		return DWARF_ORIGIN;
	case DW_AT_low_pc:
		return DWARF_LOW_ADDRESS;
	case DW_AT_high_pc:
		return DWARF_HIGH_ADDRESS;
	case DW_AT_ranges:
		return DWARF_RANGE_LIST;
	case DW_AT_call_file:
		return DWARF_CALL_FILE;
	case DW_AT_call_line:
		return DWARF_CALL_LINE;
	case DW_AT_stmt_list:
		return DWARF_LINE_TABLE;
	case DW_AT_comp_dir:
		return DWARF_FOLDER;
	case DW_AT_dwo_name:
	case DW_AT_GNU_dwo_name:
		return DWARF_SPLIT_NAME;
	case DW_AT_GNU_dwo_id:
		return DWARF_SPLIT_ID;
	case DW_AT_addr_base:
	case DW_AT_GNU_addr_base:
		return DWARF_ADDRESS_BASE;
	case DW_AT_str_offsets_base:
		return DWARF_STRING_BASE;
	case DW_AT_rnglists_base:
		return DWARF_LIST_BASE;
	case DW_AT_GNU_ranges_base:
		return DWARF_SPLIT_RANGE_BASE;
	default:
		return DWARF_FIELDS;
	}
}

/* Steps over the current entry's values. `entry` may be NULL. */
static ALWAYS_INLINE void take_values(struct dwarf_walk *walk, struct dwarf_entry *entry)
{
	struct cursor shape = { walk->attributes, walk->unit->file->sections[DWARF_ABBREVIATIONS].end };
	for (uint64_t name = dwarf_uleb(&shape), form; (form = dwarf_uleb(&shape)) || name;
	     name = dwarf_uleb(&shape)) {
		struct dwarf_value value =
			form == DW_FORM_implicit_const
				? (struct dwarf_value){ form, .number = (uint64_t)cursor_sleb(&shape) }
				: dwarf_value_take(&walk->rest, &walk->unit->format, form);
		enum dwarf_field field = entry ? field_of(name) : DWARF_FIELDS;
		if (field != DWARF_FIELDS)
			entry->fields[field] = value;
	}
	walk->size = 0;
}

bool dwarf_walk_next(struct dwarf_walk *walk)
{
	struct cursor *c = &walk->rest;
	if (walk->size == DWARF_VARYING)
		take_values(walk, NULL);
	cursor_take(c, walk->size, 1);
	for (walk->depth += walk->has_children; cursor_left(c); walk->depth--) {
		walk->offset = (uint64_t)(c->pos - walk->unit->bytes.pos);
		uint64_t code = dwarf_uleb(c);
		if (!code)
			continue;
		const struct dwarf_abbreviation *shape = dwarf_abbreviation(walk->unit, code);
		if (!shape) {
			cursor_fail(c);
			break;
		}
		walk->attributes = shape->attributes;
		walk->tag = shape->tag;
		walk->size = shape->size;
		walk->has_children = shape->has_children;
		walk->has_code = shape->has_code;
		return true;
	}
	if (c->failed)
		dwarf_file_blame(walk->unit->file, DWARF_INFO);
	return false;
}

bool dwarf_walk_read(struct dwarf_walk *walk, struct dwarf_entry *entry)
{
	*entry = (struct dwarf_entry){ 0 };
	take_values(walk, entry);
	if (walk->rest.failed)
		dwarf_file_blame(walk->unit->file, DWARF_INFO);
	return !walk->rest.failed;
}

bool dwarf_unit_entry(struct dwarf_unit *unit, uint64_t offset, struct dwarf_entry *entry)
{
	struct dwarf_walk walk = dwarf_walk_from(unit, offset);
	return dwarf_walk_next(&walk) && dwarf_walk_read(&walk, entry);
}

bool dwarf_unit_root(struct dwarf_unit *unit, struct dwarf_entry *root)
{
	if (!dwarf_unit_entry(unit, unit->root, root))
		return false;
	const struct dwarf_value *fields = root->fields;
	unit->has_bases = true;
	unit->split_id = fields[DWARF_SPLIT_ID].number ?: unit->split_id;
	unit->address_base = fields[DWARF_ADDRESS_BASE].number;
	unit->split_range_base = fields[DWARF_SPLIT_RANGE_BASE].number;
	unit->base_address = fields[DWARF_LOW_ADDRESS];
	/* A split unit's tables start right after their headers, which DWARF 4 does not have. */
	uint64_t length_size = unit->format.offset_size == 8 ? 12 : 4;
	bool is_implied = unit->file->is_split && unit->format.version >= 5;
	unit->string_base = is_implied ? length_size + 4 : fields[DWARF_STRING_BASE].number;
	unit->list_base = is_implied ? length_size + 8 : fields[DWARF_LIST_BASE].number;
	return true;
}

static const char *string_in(struct dwarf_file *file, enum dwarf_section section, uint64_t offset)
{
	return file ? elf_string_at(dwarf_file_section(file, section), offset) : NULL;
}

static const char *indexed_string(const struct dwarf_unit *unit, uint64_t index)
{
	struct cursor table =
		cursor_at(dwarf_file_section(unit->file, DWARF_STRING_OFFSETS), unit->string_base);
	cursor_take(&table, index, unit->format.offset_size);
	uint64_t offset = cursor_uint(&table, unit->format.offset_size);
	return table.failed ? NULL : string_in(unit->file, DWARF_STRINGS, offset);
}

const char *dwarf_value_string(const struct dwarf_unit *unit, struct dwarf_value value)
{
	switch (value.form) {
	case DW_FORM_string:
		return value.string;
	case DW_FORM_strp:
		return string_in(unit->file, DWARF_STRINGS, value.number);
	case DW_FORM_line_strp:
		return string_in(unit->file, DWARF_LINE_STRINGS, value.number);
	case DW_FORM_strp_sup:
	case DW_FORM_GNU_strp_alt:
		return string_in(unit->file->supplement, DWARF_STRINGS, value.number);
	case DW_FORM_strx:
	case DW_FORM_strx1 ... DW_FORM_strx4:
	case DW_FORM_GNU_str_index:
		return indexed_string(unit, value.number);
	default:
		return NULL;
	}
}

static struct dwarf_unit *target_in(const struct dwarf_file *file, uint64_t *offset)
{
	struct dwarf_unit *unit = file ? dwarf_file_unit_at(file, *offset) : NULL;
	struct dwarf_entry root;
	if (!unit || (!unit->has_bases && !dwarf_unit_root(unit, &root)))
		return NULL;
	*offset -= unit->offset;
	return unit;
}

struct dwarf_unit *dwarf_value_target(struct dwarf_unit *unit, struct dwarf_value value, uint64_t *offset)
{
	*offset = value.number;
	switch (value.form) {
	case DW_FORM_ref1 ... DW_FORM_ref_udata:
		return unit;
	case DW_FORM_ref_addr:
		return target_in(unit->file, offset);
	case DW_FORM_ref_sup4:
	case DW_FORM_ref_sup8:
	case DW_FORM_GNU_ref_alt:
		return target_in(unit->file->supplement, offset);
	default:
		return NULL;
	}
}
