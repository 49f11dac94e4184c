/*
 * The DWARF of one ELF file, versions 2 to 5: its sections and its units, each read on first use. Damage and
 * lack of memory make things look absent. For one thread at a time.
 */
#pragma once

#include "base/idmap.h"
#include "binary/elf_file.h"

enum dwarf_section {
	DWARF_INFO,
	DWARF_ABBREVIATIONS,
	DWARF_STRINGS,
	DWARF_STRING_OFFSETS,
	DWARF_ADDRESSES,
	DWARF_RANGES,
	DWARF_RANGE_LISTS,
	DWARF_LINES,
	DWARF_LINE_STRINGS,
	DWARF_SECTIONS
};

/* What the sizes of values depend on. */
struct dwarf_format {
	uint8_t version, offset_size, address_size;
};

/* Of an attribute that is absent, both are 0. */
struct dwarf_value {
	uint64_t form;
	union {
		uint64_t number;
		const char *string; /* with DW_FORM_string */
	};
};

struct dwarf_unit {
	uint64_t offset; /* in DWARF_INFO */
	struct dwarf_file *file;
	struct cursor bytes; /* from its header on; entries go by their offsets in these */
	uint64_t abbreviations_offset;
	struct dwarf_abbreviations *abbreviations; /* NULL until first needed; the file owns them */
	struct dwarf_format format;
	uint8_t type; /* a DW_UT_ value */
	uint8_t root; /* the offset of the first entry */
	bool has_bases;
	/* What the root says, once dwarf_unit_root has been called. */
	struct dwarf_value base_address;
	uint64_t split_id, address_base, string_base, list_base, split_range_base;
	const struct dwarf_unit *skeleton; /* of a split unit, set by whoever pairs the two */
};

/* Zero it and set the first two fields. It must not move. */
struct dwarf_file {
	const struct elf_file *elf;		/* borrowed */
	bool is_split;				/* its sections' names end in .dwo */
	struct dwarf_file *supplement;		/* borrowed, or NULL */
	struct cursor sections[DWARF_SECTIONS]; /* with a NULL `pos` until first needed */
	/* The first section that was needed and could not be read, and why; static. */
	const char *bad_section, *problem;
	VEC(struct dwarf_unit) units; /* these do not move either */
	VEC(struct dwarf_abbreviations *) tables;
	struct idmap table_by_key;	     /* to index + 1 */
	uint64_t bytes_read[DWARF_SECTIONS]; /* see dwarf_file_may_read */
};

/* Lists the units, but for those of types. Call it once. */
void dwarf_file_read_units(struct dwarf_file *file);
void dwarf_file_release(struct dwarf_file *file);
/* Has failed if there is no such section. */
struct cursor dwarf_file_section(struct dwarf_file *file, enum dwarf_section section);
/*
 * Units may share parts of a section, so a small file could take any time and memory to read. Whether the
 * bytes that have been read are still few for the section's size. If not, it is blamed.
 */
MUST_CHECK bool dwarf_file_may_read(struct dwarf_file *file, enum dwarf_section section);
/* Notes that a section does not parse. */
void dwarf_file_blame(struct dwarf_file *file, enum dwarf_section section);
/* The unit around an offset in DWARF_INFO, or NULL. */
struct dwarf_unit *dwarf_file_unit_at(const struct dwarf_file *file, uint64_t offset);

/* Steps over anything that starts with its length. Returns what follows the length. */
struct cursor dwarf_take_sized(struct cursor *c, uint8_t *offset_size);

/* Linkers leave 0, 1, -1 or -2 where the address of code that they discarded would be. */
static inline bool dwarf_is_discarded(const struct dwarf_format *format, uint64_t address)
{
	return address <= 1 || address >= (format->address_size == 4 ? UINT32_MAX : UINT64_MAX) - 1;
}
