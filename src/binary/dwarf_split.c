#include "binary/dwarf_split.h"

/* A package's hash table of units, and for each the part that it has of each section. */
struct package_index {
	bool is_standard; /* DWARF 5's, and not the GNU one before it */
	uint32_t columns, slots;
	struct cursor ids, rows, kinds, offsets, sizes;
};

/* False if the file is no package. A damaged index has no slots. */
static bool read_index(const struct elf_file *elf, struct package_index *index)
{
	struct elf_section section = elf_file_section(elf, ".debug_cu_index");
	struct cursor c = elf_section_bytes(elf, section);
	index->is_standard = cursor_u32(&c) != 2;
	index->columns = cursor_u32(&c);
	uint64_t cells = (uint64_t)cursor_u32(&c) * index->columns;
	index->slots = cursor_u32(&c);
	index->ids = cursor_split(&c, index->slots, 8);
	index->rows = cursor_split(&c, index->slots, 4);
	index->kinds = cursor_split(&c, index->columns, 4);
	index->offsets = cursor_split(&c, cells, 4);
	index->sizes = cursor_split(&c, cells, 4);
	if (c.failed || index->columns > 16)
		index->slots = 0;
	return section.handle;
}

static uint64_t item_at(struct cursor table, uint64_t index, size_t width)
{
	cursor_take(&table, index, width);
	return cursor_uint(&table, width);
}

/* Counts from 1. 0 if there is none. */
static uint64_t row_of(const struct package_index *index, uint64_t id)
{
	uint64_t mask = index->slots - 1, step = (id >> 32 & mask) | 1;
	for (uint64_t probe = 0; probe < index->slots; probe++) {
		uint64_t slot = (id + probe * step) & mask, row = item_at(index->rows, slot, 4);
		if (!row || item_at(index->ids, slot, 8) == id)
			return row;
	}
	return 0;
}

/* From a DW_SECT_ value. DWARF_SECTIONS for one that is of no use here. */
static enum dwarf_section section_of(const struct package_index *index, uint64_t kind)
{
	switch (kind) {
	case 1:
		return DWARF_INFO;
	case 3:
		return DWARF_ABBREVIATIONS;
	case 6:
		return DWARF_STRING_OFFSETS;
	case 8:
		return index->is_standard ? DWARF_RANGE_LISTS : DWARF_SECTIONS;
	default:
		return DWARF_SECTIONS;
	}
}

/* Cuts the sections down to one unit's parts, which makes the package look like that unit's .dwo file. */
static bool narrow_to(struct dwarf_file *file, const struct package_index *index, uint64_t id)
{
	uint64_t row = row_of(index, id);
	for (uint32_t column = 0; row && column < index->columns; column++) {
		enum dwarf_section section = section_of(index, item_at(index->kinds, column, 4));
		uint64_t cell = (row - 1) * index->columns + column;
		if (section != DWARF_SECTIONS)
			file->sections[section] = cursor_slice(dwarf_file_section(file, section),
							       item_at(index->offsets, cell, 4),
							       item_at(index->sizes, cell, 4));
	}
	return row;
}

struct dwarf_unit *dwarf_split_open(struct dwarf_file *file, const struct elf_file *elf, uint64_t id)
{
	*file = (struct dwarf_file){ elf, .is_split = true };
	struct package_index index;
	if (read_index(elf, &index) && !narrow_to(file, &index, id))
		return NULL;
	dwarf_file_read_units(file);
	struct dwarf_entry root;
	vec_each(unit, &file->units)
		if (dwarf_unit_root(unit, &root) && unit->split_id == id)
			return unit;
	return NULL;
}

static bool list_units(const struct elf_file *elf, bool is_split, struct dwarf_split_ids *ids)
{
	AUTO(dwarf_file_release) struct dwarf_file file = { elf, is_split };
	dwarf_file_read_units(&file);
	struct dwarf_entry root;
	vec_each(unit, &file.units)
		if (dwarf_unit_root(unit, &root) && unit->split_id && !vec_push(ids, unit->split_id))
			return false;
	return true;
}

bool dwarf_split_list(const struct elf_file *elf, struct dwarf_split_ids *ids)
{
	struct package_index index;
	if (read_index(elf, &index)) {
		for (uint32_t slot = 0; slot < index.slots; slot++)
			if (item_at(index.rows, slot, 4) && !vec_push(ids, item_at(index.ids, slot, 8)))
				return false;
		return true;
	}
	return list_units(elf, true, ids);
}

bool dwarf_split_is_used(const struct elf_file *elf)
{
	AUTO(vec_drop) struct dwarf_split_ids ids = { 0 };
	/* Split units keep their addresses there. */
	return elf_file_section(elf, ".debug_addr").handle && list_units(elf, false, &ids) && ids.len;
}
