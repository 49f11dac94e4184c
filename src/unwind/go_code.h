/*
 * Rows for Go code, from its runtime's own table. Its CFI says nothing of where the runtime switches stacks,
 * nor of the frame pointers that lead across, and a stripped program has none.
 */
#pragma once

#include "binary/go_table.h"
#include "unwind/arch.h"

/* False for other code, and where the CFI has to do. */
MUST_CHECK bool go_code_row(const struct arch *arch, const struct elf_file *binary,
			    const struct go_table *table, uint64_t address, struct cfi_row *row);
