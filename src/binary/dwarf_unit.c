#include "binary/dwarf_unit.h"

#include <dwarf.h>

#include "binary/dwarf_abbreviations.h"

enum {
	MAX_PASSES = 16
};

static const char *section_name(const struct dwarf_file *file, enum dwarf_section section)
{
	static const char *const names[DWARF_SECTIONS][2] = {
		[DWARF_INFO] = { ".debug_info", ".debug_info.dwo" },
		[DWARF_ABBREVIATIONS] = { ".debug_abbrev", ".debug_abbrev.dwo" },
		[DWARF_STRINGS] = { ".debug_str", ".debug_str.dwo" },
		[DWARF_STRING_OFFSETS] = { ".debug_str_offsets", ".debug_str_offsets.dwo" },
		[DWARF_ADDRESSES] = { ".debug_addr", ".debug_addr.dwo" },
		[DWARF_RANGES] = { ".debug_ranges", ".debug_ranges.dwo" },
		[DWARF_RANGE_LISTS] = { ".debug_rnglists", ".debug_rnglists.dwo" },
		[DWARF_LINES] = { ".debug_line", ".debug_line.dwo" },
		[DWARF_LINE_STRINGS] = { ".debug_line_str", ".debug_line_str.dwo" },
	};
	return names[section][file->is_split];
}

static void note_problem(struct dwarf_file *file, enum dwarf_section section, const char *problem)
{
	if (problem && !file->problem) {
		file->bad_section = section_name(file, section);
		file->problem = problem;
	}
}

void dwarf_file_blame(struct dwarf_file *file, enum dwarf_section section)
{
	note_problem(file, section, "is damaged");
}

static struct cursor load_section(struct dwarf_file *file, enum dwarf_section which)
{
	const char *name = section_name(file, which);
	struct elf_section section = elf_file_section(file->elf, name);
	/* In a .dwo file each type unit may have a section of its own, in front of the one that is wanted. */
	for (struct elf_section next = section; next.handle;
	     next = elf_file_next_section(file->elf, name, next))
		section = next;
	note_problem(file, which, elf_section_problem(file->elf, section));
	struct cursor bytes = elf_section_bytes(file->elf, section);
	return which == DWARF_STRINGS || which == DWARF_LINE_STRINGS ? elf_strings_in(bytes) : bytes;
}

struct cursor dwarf_file_section(struct dwarf_file *file, enum dwarf_section section)
{
	if (UNLIKELY(!file->sections[section].pos))
		file->sections[section] = load_section(file, section);
	return file->sections[section];
}

bool dwarf_file_may_read(struct dwarf_file *file, enum dwarf_section section)
{
	bool is_little =
		file->bytes_read[section] <= KIB(64) + MAX_PASSES * cursor_left(&file->sections[section]);
	if (!is_little)
		dwarf_file_blame(file, section);
	return is_little;
}

struct cursor dwarf_take_sized(struct cursor *c, uint8_t *offset_size)
{
	uint64_t size = cursor_u32(c);
	*offset_size = size == UINT32_MAX ? 8 : 4;
	return cursor_split(c, size == UINT32_MAX ? cursor_u64(c) : size, 1);
}

static bool read_header(struct dwarf_unit *unit, struct cursor c)
{
	struct dwarf_format *format = &unit->format;
	uint16_t version = cursor_u16(&c);
	format->version = (uint8_t)version;
	unit->type = version >= 5 ? cursor_u8(&c) : DW_UT_compile;
	if (version >= 5)
		format->address_size = cursor_u8(&c);
	unit->abbreviations_offset = cursor_uint(&c, format->offset_size);
	if (version < 5)
		format->address_size = cursor_u8(&c);
	if (unit->type == DW_UT_skeleton || unit->type == DW_UT_split_compile)
		unit->split_id = cursor_u64(&c);
	unit->root = (uint8_t)(c.pos - unit->bytes.pos);
	if (!c.failed && version > 5)
		note_problem(unit->file, DWARF_INFO, "has a version of DWARF above 5");
	return !c.failed && version >= 2 && version <= 5 &&
	       (format->address_size == 4 || format->address_size == 8);
}

void dwarf_file_read_units(struct dwarf_file *file)
{
	struct cursor section = dwarf_file_section(file, DWARF_INFO);
	for (struct cursor c = section; cursor_left(&c);) {
		struct dwarf_unit unit = { (uint64_t)(c.pos - section.pos), file, c };
		struct cursor body = dwarf_take_sized(&c, &unit.format.offset_size);
		unit.bytes.end = c.pos;
		if (!body.failed && !cursor_left(&body))
			continue; /* padding */
		if (!read_header(&unit, body))
			dwarf_file_blame(file, DWARF_INFO);
		else if (unit.type != DW_UT_type && unit.type != DW_UT_split_type &&
			 !vec_push(&file->units, unit))
			return;
	}
}

void dwarf_file_release(struct dwarf_file *file)
{
	vec_each(table, &file->tables)
		dwarf_abbreviations_free(*table);
	vec_release(&file->tables);
	vec_release(&file->units);
	idmap_release(&file->table_by_key);
}

struct dwarf_unit *dwarf_file_unit_at(const struct dwarf_file *file, uint64_t offset)
{
	size_t count = vec_count_up_to(&file->units, offset);
	struct dwarf_unit *unit = count ? &file->units.items[count - 1] : NULL;
	return unit && offset - unit->offset < cursor_left(&unit->bytes) ? unit : NULL;
}
