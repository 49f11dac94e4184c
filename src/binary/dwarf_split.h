/* Split DWARF: the units in a .dwo file, or in a .dwp package of many. */
#pragma once

#include "binary/dwarf_entry.h"

struct dwarf_split_ids {
	uint64_t *items;
	size_t len, cap;
};

/*
 * The unit of `elf` that has this ID, or NULL. `file` must be zeroed; it holds the unit, and is the caller's
 * to release either way. It borrows `elf`.
 */
struct dwarf_unit *dwarf_split_open(struct dwarf_file *file, const struct elf_file *elf, uint64_t id);
/* Appends the IDs of the file's split units. False when memory runs out. */
MUST_CHECK bool dwarf_split_list(const struct elf_file *elf, struct dwarf_split_ids *ids);

/* What a unit's file goes by in an index of build IDs. */
static inline struct build_id dwarf_split_key(uint64_t id)
{
	return build_id_from(&id, sizeof(id));
}

/* Whether any unit of a linked file is a mere skeleton. It has to read the start of each. */
bool dwarf_split_is_used(const struct elf_file *elf);
