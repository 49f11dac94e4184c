/* Finds the return address of x86-64 code that has no unwind table and keeps no frame, from its instructions.
 */
#pragma once

#include "binary/elf_file.h"
#include "binary/x86.h"

/*
 * Gives how many bytes lie on the stack above the return address. False unless the instructions show that,
 * and that the frame pointer is still the caller's. The link-time address may be the last byte of a call.
 */
MUST_CHECK bool x86_frameless_depth(const struct x86 *x86, const struct elf_file *binary, uint64_t address,
				    int32_t *depth);
