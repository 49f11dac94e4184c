#include "binary/code_object.h"

#include <dwarf.h>
#include <elf.h>

#include "base/fingerprint.h"
#include "perfdata/encode.h"

/* In the order of the file. */
enum section {
	NO_SECTION,
	TEXT,
	FRAMES,
	FRAMES_HEADER,
	NOTE,
	SYMBOLS,
	NAMES,
	UNIT,
	ABBREVIATIONS,
	LINES,
	SECTION_NAMES,
	SECTIONS,
};

static const struct section_kind {
	const char *name;
	uint32_t type, flags, alignment;
} kinds[SECTIONS] = {
	{ "" },
	{ ".text", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, 16 },
	{ ".eh_frame", SHT_PROGBITS, SHF_ALLOC, 8 },
	{ ".eh_frame_hdr", SHT_PROGBITS, SHF_ALLOC, 1 },
	{ ".note.gnu.build-id", SHT_NOTE, SHF_ALLOC, 4 },
	{ ".symtab", SHT_SYMTAB, 0, 8 },
	{ ".strtab", SHT_STRTAB, 0, 1 },
	{ ".debug_info", SHT_PROGBITS, 0, 1 },
	{ ".debug_abbrev", SHT_PROGBITS, 0, 1 },
	{ ".debug_line", SHT_PROGBITS, 0, 1 },
	{ ".shstrtab", SHT_STRTAB, 0, 1 },
};

enum {
	DWARF_VERSION = 4,
	ID_SIZE = sizeof(struct fingerprint),
};

/* A length, and then what has been gathered in `body`. */
static void put_sized(struct text *out, const struct text *body)
{
	put_u32(out, (uint32_t)body->len);
	text_add(out, body->data, body->len);
	out->failed |= body->failed;
}

static void put_unit(struct text *out, const struct code_load *load)
{
	AUTO(text_release) struct text unit = { .swap = out->swap };
	put_u16(&unit, DWARF_VERSION);
	put_u32(&unit, 0);
	text_add(&unit, (uint8_t[]){ sizeof(uint64_t), 1 }, 2);
	put_terminated(&unit, load->lines->file);
	put_words(&unit, (uint64_t[]){ CODE_OBJECT_TEXT, load->size }, 2);
	put_u32(&unit, 0);
	put_sized(out, &unit);
}

static void put_abbreviations(struct text *out)
{
	static const uint8_t unit[] = { 1,
					DW_TAG_compile_unit,
					DW_CHILDREN_no,
					DW_AT_name,
					DW_FORM_string,
					DW_AT_low_pc,
					DW_FORM_addr,
					DW_AT_high_pc,
					DW_FORM_data8,
					DW_AT_stmt_list,
					DW_FORM_sec_offset,
					0,
					0,
					0 };
	text_add(out, unit, sizeof(unit));
}

/* A file gets another entry in the header each time that the lines come back to it. */
static void put_lines(struct text *out, const struct code_load *load)
{
	static const uint8_t fixed[] = { 1, 1, true, 0, 1, DW_LNS_set_file + 1, 0, 1, 1, 1, 0 };
	AUTO(text_release) struct text header = { 0 }, program = { .swap = out->swap },
				       whole = { .swap = out->swap };
	text_add(&header, fixed, sizeof(fixed));
	text_add(&program, (uint8_t[]){ 0, 1 + sizeof(uint64_t), DW_LNE_set_address }, 3);
	put_u64(&program, CODE_OBJECT_TEXT);
	struct code_line last = { .number = 1 };
	for (uint32_t i = 0, files = 0; i < load->line_count && load->lines[i].offset < load->size; i++) {
		const struct code_line *line = &load->lines[i];
		if (line->file != last.file) {
			put_terminated(&header, *line->file ? line->file : "?");
			text_add_repeated(&header, 0, 3);
			text_add_char(&program, DW_LNS_set_file);
			put_uleb(&program, ++files);
		}
		text_add_char(&program, DW_LNS_advance_pc);
		put_uleb(&program, line->offset - last.offset);
		text_add_char(&program, DW_LNS_advance_line);
		put_sleb(&program, (int64_t)line->number - last.number);
		text_add_char(&program, DW_LNS_copy);
		last = *line;
	}
	text_add_char(&header, 0);
	text_add_char(&program, DW_LNS_advance_pc);
	put_uleb(&program, load->size - last.offset);
	text_add(&program, (uint8_t[]){ 0, 1, DW_LNE_end_sequence }, 3);
	put_u16(&whole, DWARF_VERSION);
	put_sized(&whole, &header);
	text_add(&whole, program.data, program.len);
	whole.failed |= program.failed;
	put_sized(out, &whole);
}

static void put_symbols(struct text *out, const struct code_load *load)
{
	text_add_repeated(out, 0, sizeof(Elf64_Sym));
	put_u32(out, 1);
	text_add(out, (uint8_t[]){ ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), STV_DEFAULT }, 2);
	put_u16(out, TEXT);
	put_words(out, (uint64_t[]){ CODE_OBJECT_TEXT, load->size }, 2);
}

/* The ID itself is filled in last. */
static void put_note(struct text *out)
{
	put_u32(out, sizeof(ELF_NOTE_GNU));
	put_u32(out, ID_SIZE);
	put_u32(out, NT_GNU_BUILD_ID);
	put_terminated(out, ELF_NOTE_GNU);
	text_add_repeated(out, 0, ID_SIZE);
}

static void put_contents(struct text *out, const struct code_object *object, enum section section)
{
	const struct code_load *load = object->load;
	struct cursor bytes = section == TEXT	  ? object->code
			      : section == FRAMES ? object->frames
						  : object->frames_header;
	if (section <= FRAMES_HEADER)
		text_add(out, bytes.pos, cursor_left(&bytes));
	else if (section == NOTE)
		put_note(out);
	else if (section == SYMBOLS)
		put_symbols(out, load);
	else if (section == NAMES)
		text_format(out, "%c%s%c", 0, load->name, 0);
	else if (section == UNIT && load->line_count)
		put_unit(out, load);
	else if (section == ABBREVIATIONS && load->line_count)
		put_abbreviations(out);
	else if (section == LINES && load->line_count)
		put_lines(out, load);
	for (size_t i = 0; section == SECTION_NAMES && i < SECTIONS; i++)
		put_terminated(out, kinds[i].name);
}

struct extent {
	uint64_t start, size;
};

/* An empty section keeps its number, but has no name and no type. */
static void put_section_headers(struct text *out, const struct extent *extents)
{
	size_t name = 0;
	for (enum section section = 0; section < SECTIONS; name += strlen(kinds[section++].name) + 1) {
		const struct section_kind *kind = &kinds[section];
		struct extent extent = extents[section];
		if (!extent.size) {
			text_add_repeated(out, 0, sizeof(Elf64_Shdr));
			continue;
		}
		put_u32(out, (uint32_t)name);
		put_u32(out, kind->type);
		put_words(out,
			  (uint64_t[]){ kind->flags, kind->flags ? extent.start : 0, extent.start,
					extent.size },
			  4);
		put_u32(out, section == SYMBOLS ? NAMES : 0);
		put_u32(out, section == SYMBOLS);
		put_words(out, (uint64_t[]){ kind->alignment, section == SYMBOLS ? sizeof(Elf64_Sym) : 0 },
			  2);
	}
}

static void put_segment(struct text *out, uint32_t type, struct extent extent, uint64_t alignment)
{
	put_u32(out, extent.size ? type : PT_NULL);
	put_u32(out, PF_R | (type == PT_LOAD ? PF_X : 0));
	put_words(
		out,
		(uint64_t[]){ extent.start, extent.start, extent.start, extent.size, extent.size, alignment },
		6);
}

static void put_file_header(struct text *out, uint16_t machine, const struct extent *extents,
			    uint64_t sections_at)
{
	uint8_t start[EI_NIDENT] = { ELFMAG0,	 ELFMAG1,
				     ELFMAG2,	 ELFMAG3,
				     ELFCLASS64, out->swap != HOST_BIG_ENDIAN ? ELFDATA2MSB : ELFDATA2LSB,
				     EV_CURRENT };
	text_add(out, start, sizeof(start));
	put_u16(out, ET_DYN);
	put_u16(out, machine);
	put_u32(out, EV_CURRENT);
	put_words(out, (uint64_t[]){ 0, sizeof(Elf64_Ehdr), sections_at }, 3);
	put_u32(out, 0);
	const uint16_t sizes[] = { sizeof(Elf64_Ehdr), sizeof(Elf64_Phdr), 3,
				   sizeof(Elf64_Shdr), SECTIONS,	   SECTION_NAMES };
	for (size_t i = 0; i < ARRAY_LEN(sizes); i++)
		put_u16(out, sizes[i]);
	put_segment(out, PT_LOAD, (struct extent){ 0, extents[NOTE].start + extents[NOTE].size }, 16);
	put_segment(out, PT_NOTE, extents[NOTE], 4);
	put_segment(out, PT_GNU_EH_FRAME, extents[FRAMES].size ? extents[FRAMES_HEADER] : extents[FRAMES], 1);
}

struct build_id code_object_write(const struct code_object *object, struct text *out)
{
	struct extent extents[SECTIONS] = { 0 };
	text_add_repeated(out, 0, CODE_OBJECT_TEXT);
	for (enum section section = TEXT; section < SECTIONS; section++) {
		text_add_repeated(out, 0, -out->len % kinds[section].alignment);
		size_t start = out->len;
		put_contents(out, object, section);
		extents[section] = (struct extent){ start, out->len - start };
	}
	text_add_repeated(out, 0, -out->len % sizeof(uint64_t));
	AUTO(text_release) struct text header = { .swap = out->swap };
	put_file_header(&header, object->machine, extents, out->len);
	put_section_headers(out, extents);
	struct build_id id = { .size = ID_SIZE };
	out->failed |= header.failed;
	if (out->failed)
		return id;
	memcpy(out->data, header.data, header.len);
	struct fingerprinter hash = { 0 };
	fingerprinter_add(&hash, out->data, out->len);
	struct fingerprint print = fingerprinter_finish(hash);
	memcpy(id.bytes, print.bytes, ID_SIZE);
	memcpy(out->data + extents[NOTE].start + extents[NOTE].size - ID_SIZE, print.bytes, ID_SIZE);
	return id;
}
