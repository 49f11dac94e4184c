/* The shapes that a unit's entries have. A table is read only as far as the codes that are asked for. */
#pragma once

#include "binary/dwarf_unit.h"

enum {
	DWARF_VARYING = UINT16_MAX /* as a size */
};

struct dwarf_abbreviation {
	const uint8_t *attributes; /* pairs of a name and a form, within the section */
	uint16_t tag;
	uint16_t size; /* of all the values */
	bool has_children;
	bool has_code; /* it gives addresses */
};

struct dwarf_abbreviations {
	struct cursor unread;
	VEC(struct dwarf_abbreviation) all;
	size_t in_order;      /* so many have their index + 1 as their code */
	struct idmap by_code; /* the others, to index + 1 */
};

void dwarf_abbreviations_free(struct dwarf_abbreviations *table);
const struct dwarf_abbreviation *dwarf_abbreviation_search(struct dwarf_unit *unit, uint64_t code);

/* NULL if there is none. Valid until the next call for a unit of the same file. */
static inline const struct dwarf_abbreviation *dwarf_abbreviation(struct dwarf_unit *unit, uint64_t code)
{
	const struct dwarf_abbreviations *table = unit->abbreviations;
	return LIKELY(table && code - 1 < table->in_order) ? &table->all.items[code - 1]
							   : dwarf_abbreviation_search(unit, code);
}

/* The bytes that a value of this DW_FORM_ takes, or DWARF_VARYING. */
unsigned dwarf_form_size(const struct dwarf_format *format, uint64_t form);

/* Nearly all of DWARF's numbers take one byte. */
static ALWAYS_INLINE uint64_t dwarf_uleb(struct cursor *c)
{
	return LIKELY(cursor_left(c) && *c->pos < 0x80) ? cursor_u8(c) : cursor_uleb(c);
}
