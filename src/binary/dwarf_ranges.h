/* The code that an entry covers. */
#pragma once

#include "binary/dwarf_entry.h"

struct dwarf_range {
	uint64_t start, end;
	uint64_t owner; /* the caller's */
};

struct dwarf_ranges {
	struct dwarf_range *items;
	size_t len, cap;
};

/* Leaves out what the linker discarded. Returns whether any range was added. */
bool dwarf_ranges_add(struct dwarf_ranges *ranges, const struct dwarf_unit *unit,
		      const struct dwarf_entry *entry, uint64_t owner);
/* Empties the list if memory runs out. */
void dwarf_ranges_sort(struct dwarf_ranges *ranges);
/* Of sorted ranges that start at one address, as those of merged functions do, the first added. Or NULL. */
const struct dwarf_range *dwarf_ranges_find(const struct dwarf_ranges *ranges, uint64_t address);
