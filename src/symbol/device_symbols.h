/* The names that simpleperf's recordings carry from the device, by module. A zeroed set is empty. */
#pragma once

#include "perfdata/header.h"
#include "symbol/module_symbols.h"

struct device_table {
	struct symbol_table symbols; /* by offset in the module; the kernel's and a symbol map's by address */
	uint64_t bias;		     /* the link-time address minus the offset */
	bool is_linked;
};

struct device_symbols {
	struct interner keys; /* a recording and a path, or a build ID */
	VEC(uint32_t) table_by_key;
	VEC(struct device_table) tables;
	struct arena names;
	bool has_several; /* recordings are read together; set by the owner */
};

/* Takes in what a recording has, if anything. Of a damaged section, the part before the damage is kept. */
MUST_CHECK struct wick_error *device_symbols_add(struct device_symbols *all, const struct header *header,
						 uint32_t recording);
/* Returns false if they do not name the frame. `all` may be NULL. */
bool device_symbols_find(const struct device_symbols *all, const struct module *module,
			 const struct frame *frame, struct finding *finding);
void device_symbols_release(struct device_symbols *all);
