/* The entries of a DWARF unit, and what those of their attributes mean that tell of code. */
#pragma once

#include "binary/dwarf_unit.h"

enum dwarf_field {
	DWARF_NAME,
	DWARF_LINKAGE_NAME,
	DWARF_ORIGIN, /* the abstract entry, or the declaration, that says the rest */
	DWARF_LOW_ADDRESS,
	DWARF_HIGH_ADDRESS,
	DWARF_RANGE_LIST,
	DWARF_CALL_FILE,
	DWARF_CALL_LINE,
	/* Only a root has these. */
	DWARF_LINE_TABLE,
	DWARF_FOLDER,
	DWARF_SPLIT_NAME,
	DWARF_SPLIT_ID,
	DWARF_ADDRESS_BASE,
	DWARF_STRING_BASE,
	DWARF_LIST_BASE,
	DWARF_SPLIT_RANGE_BASE,
	DWARF_FIELDS
};

struct dwarf_entry {
	struct dwarf_value fields[DWARF_FIELDS];
};

/* Goes through entries in the order of the file. */
struct dwarf_walk {
	struct dwarf_unit *unit;
	struct cursor rest;
	/* Of the current entry: */
	uint64_t offset; /* in the unit */
	int64_t depth;	 /* below the first */
	const uint8_t *attributes;
	uint16_t tag, size;
	bool has_children, has_code;
};

static inline struct dwarf_walk dwarf_walk_from(struct dwarf_unit *unit, uint64_t offset)
{
	return (struct dwarf_walk){ unit, cursor_at(unit->bytes, offset) };
}

/* Goes to the next entry. False at the end of the unit. */
MUST_CHECK bool dwarf_walk_next(struct dwarf_walk *walk);
/* Reads the current entry; at most once. */
MUST_CHECK bool dwarf_walk_read(struct dwarf_walk *walk, struct dwarf_entry *entry);

MUST_CHECK bool dwarf_unit_entry(struct dwarf_unit *unit, uint64_t offset, struct dwarf_entry *entry);
/* Also sets the unit's bases, without which its values mean nothing. */
MUST_CHECK bool dwarf_unit_root(struct dwarf_unit *unit, struct dwarf_entry *root);

/* Not for DW_FORM_implicit_const, whose value lies elsewhere. */
struct dwarf_value dwarf_value_take(struct cursor *c, const struct dwarf_format *format, uint64_t form);
/* NULL if it is none. Lives as long as the ELF files. */
const char *dwarf_value_string(const struct dwarf_unit *unit, struct dwarf_value value);
/* The unit that a reference leads into, or NULL; and the offset in that. */
struct dwarf_unit *dwarf_value_target(struct dwarf_unit *unit, struct dwarf_value value, uint64_t *offset);
