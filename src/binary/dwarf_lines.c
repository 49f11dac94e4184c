#include "binary/dwarf_lines.h"

#include <dwarf.h>
#include <stdio.h>

#include "binary/dwarf_abbreviations.h"

/* The state machine that a line program drives. */
struct machine {
	struct dwarf_lines *lines;
	const struct dwarf_unit *unit;
	struct dwarf_format format;
	uint8_t instruction_size, line_range, first_special;
	int8_t line_base;
	struct cursor operand_counts;
	struct dwarf_row row;
	size_t first_row;		/* of the current sequence */
	bool has_address, is_discarded; /* likewise */
};

static bool read_old_names(struct dwarf_lines *lines, struct cursor *c, const char *folder)
{
	if (!vec_push(&lines->folders, folder) || !vec_cover(&lines->sources, 0))
		return false;
	while (*(folder = cursor_string(c)))
		if (!vec_push(&lines->folders, folder))
			return false;
	for (const char *name; *(name = cursor_string(c));) {
		if (!vec_push(&lines->sources, (struct dwarf_source){ name, cursor_uleb(c) }))
			return false;
		cursor_uleb(c); /* its time */
		cursor_uleb(c); /* and size */
	}
	return true;
}

/* DWARF 5 lists folders and files alike: which fields each has, and then their values. */
static bool read_names(const struct machine *machine, struct cursor *c, bool are_folders)
{
	uint64_t fields[UINT8_MAX][2] = { 0 };
	uint8_t field_count = cursor_u8(c);
	for (unsigned i = 0; i < 2U * field_count; i++)
		fields[i / 2][i % 2] = cursor_uleb(c);
	uint64_t count = cursor_uleb(c);
	for (bool fits = count <= cursor_left(c); fits && count; count--) {
		struct dwarf_source source = { 0 };
		for (unsigned i = 0; i < field_count; i++) {
			const uint8_t *start = c->pos;
			struct dwarf_value value = dwarf_value_take(c, &machine->format, fields[i][1]);
			if (fields[i][0] == DW_LNCT_path)
				source.name = dwarf_value_string(machine->unit, value);
			else if (fields[i][0] == DW_LNCT_directory_index)
				source.folder = value.number;
			else if (fields[i][0] == DW_LNCT_MD5 && fields[i][1] == DW_FORM_data16 && !c->failed)
				source.checksum = start;
		}
		if (are_folders ? !vec_push(&machine->lines->folders, source.name)
				: !vec_push(&machine->lines->sources, source))
			return false;
	}
	return !count;
}

/* Leaves the cursor at the program. */
static bool read_header(struct machine *machine, struct cursor *table, const char *folder)
{
	uint16_t version = cursor_u16(table);
	machine->format.version = (uint8_t)version;
	cursor_take(table, version >= 5 ? 2 : 0, 1); /* the sizes of addresses and segments */
	struct cursor c = cursor_split(table, cursor_uint(table, machine->format.offset_size), 1);
	machine->instruction_size = cursor_u8(&c);
	cursor_take(&c, version >= 4 ? 2 : 1, 1); /* what is of use only to debuggers, and on Itanium */
	machine->line_base = (int8_t)cursor_u8(&c);
	machine->line_range = cursor_u8(&c);
	machine->first_special = cursor_u8(&c);
	machine->operand_counts = cursor_split(&c, machine->first_special - 1U, 1);
	if (version < 2 || version > 5 || !machine->line_range)
		return false;
	bool has_names = version < 5 ? read_old_names(machine->lines, &c, folder)
				     : read_names(machine, &c, true) && read_names(machine, &c, false);
	return has_names && !c.failed;
}

/* Of several rows at one address, the last counts. */
static bool add_row(struct machine *machine)
{
	struct dwarf_lines *lines = machine->lines;
	const struct dwarf_row *row = &machine->row;
	if (!machine->has_address || machine->is_discarded)
		return true;
	if (lines->rows.len > machine->first_row && vec_last(&lines->rows)->address == row->address)
		lines->rows.len--;
	const struct dwarf_row *last = lines->rows.len > machine->first_row ? vec_last(&lines->rows) : NULL;
	return (last && last->file == row->file && last->line == row->line) || vec_push(&lines->rows, *row);
}

static void start_sequence(struct machine *machine)
{
	machine->row = (struct dwarf_row){ 0, 1, 1 };
	machine->first_row = machine->lines->rows.len;
	machine->has_address = machine->is_discarded = false;
}

static bool end_sequence(struct machine *machine)
{
	struct dwarf_lines *lines = machine->lines;
	size_t count = lines->rows.len - machine->first_row;
	struct dwarf_range range = { count ? lines->rows.items[machine->first_row].address : 0,
				     machine->row.address, (uint64_t)machine->first_row << 32 | count };
	start_sequence(machine);
	return !range.start || range.start >= range.end || vec_push(&lines->sequences, range);
}

static bool run_extended(struct machine *machine, struct cursor c)
{
	uint8_t opcode = cursor_u8(&c);
	if (opcode == DW_LNE_set_address) {
		machine->row.address = cursor_uint(&c, cursor_left(&c));
		machine->has_address = true;
		machine->is_discarded |= dwarf_is_discarded(&machine->format, machine->row.address);
	}
	return opcode != DW_LNE_end_sequence || end_sequence(machine);
}

static void advance(struct machine *machine, uint64_t instructions)
{
	machine->row.address += instructions * machine->instruction_size;
}

static void skip_operands(const struct machine *machine, struct cursor *c, uint8_t opcode)
{
	struct cursor counts = cursor_at(machine->operand_counts, opcode - 1U);
	for (uint8_t count = cursor_u8(&counts); count; count--)
		dwarf_uleb(c);
}

/* Returns false when memory runs out. */
static bool run_instruction(struct machine *machine, struct cursor *c)
{
	uint8_t opcode = cursor_u8(c);
	if (opcode >= machine->first_special) {
		unsigned step = opcode - machine->first_special;
		advance(machine, step / machine->line_range);
		machine->row.line += (uint32_t)machine->line_base + step % machine->line_range;
		return add_row(machine);
	}
	switch (opcode) {
	case 0:
		return run_extended(machine, cursor_split(c, dwarf_uleb(c), 1));
	case DW_LNS_copy:
		return add_row(machine);
	case DW_LNS_advance_pc:
		advance(machine, dwarf_uleb(c));
		break;
	case DW_LNS_advance_line:
		machine->row.line += (uint32_t)cursor_sleb(c);
		break;
	case DW_LNS_set_file:
		machine->row.file = (uint32_t)dwarf_uleb(c);
		break;
	case DW_LNS_const_add_pc:
		advance(machine, (255U - machine->first_special) / machine->line_range);
		break;
	case DW_LNS_fixed_advance_pc:
		machine->row.address += cursor_u16(c);
		break;
	default:
		skip_operands(machine, c, opcode);
	}
	return true;
}

void dwarf_lines_read(struct dwarf_lines *lines, struct dwarf_unit *unit)
{
	struct dwarf_entry root;
	if (!dwarf_unit_root(unit, &root) || !root.fields[DWARF_LINE_TABLE].form)
		return;
	struct machine machine = { lines, unit, unit->format };
	struct cursor rest =
		cursor_at(dwarf_file_section(unit->file, DWARF_LINES), root.fields[DWARF_LINE_TABLE].number);
	struct cursor c = dwarf_take_sized(&rest, &machine.format.offset_size);
	unit->file->bytes_read[DWARF_LINES] += cursor_left(&c);
	bool is_sound = dwarf_file_may_read(unit->file, DWARF_LINES) &&
			read_header(&machine, &c, dwarf_value_string(unit, root.fields[DWARF_FOLDER]));
	for (start_sequence(&machine); is_sound && cursor_left(&c);)
		is_sound = run_instruction(&machine, &c);
	if (!is_sound || c.failed)
		dwarf_file_blame(unit->file, DWARF_LINES);
	dwarf_ranges_sort(&lines->sequences);
}

void dwarf_lines_release(struct dwarf_lines *lines)
{
	vec_each(source, &lines->sources)
		free(source->path);
	vec_release(&lines->folders);
	vec_release(&lines->sources);
	vec_release(&lines->rows);
	vec_release(&lines->sequences);
}

const struct dwarf_row *dwarf_lines_find(const struct dwarf_lines *lines, uint64_t address)
{
	const struct dwarf_range *sequence = dwarf_ranges_find(&lines->sequences, address);
	if (!sequence)
		return NULL;
	const struct dwarf_row *rows = lines->rows.items + (sequence->owner >> 32);
	size_t count = count_up_to(rows, (uint32_t)sequence->owner, sizeof(*rows), address);
	return count ? &rows[count - 1] : NULL;
}

static const char *folder_at(const struct dwarf_lines *lines, uint64_t index)
{
	return index < lines->folders.len && lines->folders.items[index] ? lines->folders.items[index] : "";
}

const char *dwarf_lines_path(struct dwarf_lines *lines, uint64_t file)
{
	struct dwarf_source *source = file < lines->sources.len ? &lines->sources.items[file] : NULL;
	if (!source || !source->name)
		return NULL;
	if (source->path || *source->name == '/')
		return source->path ?: source->name;
	const char *folder = folder_at(lines, source->folder);
	const char *outer = source->folder && *folder != '/' ? folder_at(lines, 0) : "";
	if (asprintf(&source->path, "%s%s%s%s%s", outer, *outer ? "/" : "", folder, *folder ? "/" : "",
		     source->name) < 0)
		source->path = NULL;
	return source->path;
}

/* All files of a table have the same fields, so assemblers put zeros where they know no checksum. */
const uint8_t *dwarf_lines_checksum(const struct dwarf_lines *lines, uint64_t file)
{
	static const uint8_t unknown[16];
	const uint8_t *checksum = file < lines->sources.len ? lines->sources.items[file].checksum : NULL;
	return checksum && memcmp(checksum, unknown, sizeof(unknown)) != 0 ? checksum : NULL;
}
