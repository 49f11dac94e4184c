/* x86 instructions in the words of objdump, which are what perf's users know. */
#pragma once

#include "binary/instruction.h"
#include "binary/x86.h"

/* Appends the first instruction of `code`, which is not empty. */
struct instruction x86_text_add(const struct x86 *x86, struct cursor code, unsigned bits, uint64_t address,
				bool in_intel_syntax, struct text *out);
