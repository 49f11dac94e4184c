/* Rows for code that has no CFI and is the same everywhere: stubs, trampolines, and where a stack begins.
 */
#pragma once

#include "unwind/arch.h"

/* For code that has saved no register, with `depth` bytes on the stack, any return address included. */
void known_code_frameless_row(const struct arch *arch, int depth, struct cfi_row *row);

/* False unless the link-time address is in such code. */
MUST_CHECK bool known_code_row(const struct arch *arch, const struct elf_file *binary, uint64_t address,
			       struct cfi_row *row);
