/* The slots of the GOT that PLT entries jump through, and the functions that their relocations name. */
#pragma once

#include "base/idmap.h"
#include "binary/elf_symbols.h"

struct plt_slot {
	const char *name;
	uint64_t target; /* its address, if it is sure to be in this binary; else 0 */
};

/* Zero it and set the first three fields. */
struct plt_slots {
	uint32_t indirect_type;	 /* of the relocation whose target a function of this binary chooses */
	uint32_t data_type;	 /* of the one for a function whose address is taken too */
	uint32_t relative_type;	 /* or 0; with it, the slots that code uses without a PLT are read too */
	struct idmap by_address; /* to index + 1 */
	VEC(struct plt_slot) all;
	VEC(const char *) in_plt_order;
	uint64_t table; /* the address from which 32-bit x86 code counts */
};

/* `functions` is sealed, and names the targets of indirect functions. False when memory runs out. */
MUST_CHECK bool plt_slots_read(struct plt_slots *slots, const struct elf_file *file,
			       const struct symbol_table *functions);
void plt_slots_release(struct plt_slots *slots);

/* These return NULL for a slot without a name. */
const struct plt_slot *plt_slot_find(const struct plt_slots *slots, uint64_t address);
const char *plt_slot_at(const struct plt_slots *slots, uint64_t address);
const char *plt_slot_numbered(const struct plt_slots *slots, uint64_t index);
