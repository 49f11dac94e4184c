/* Finds the return address of x86-64 code from its instructions, where tables and registers do not tell. */
#pragma once

#include "binary/elf_file.h"
#include "binary/x86.h"

/*
 * Gives how many bytes lie on the stack above the return address. False unless the instructions show that,
 * and that the frame pointer is still the caller's. The link-time address may be the last byte of a call.
 */
MUST_CHECK bool x86_frameless_depth(const struct x86 *x86, const struct elf_file *binary, uint64_t address,
				    int32_t *depth);

/*
 * Gives how far the prologue of the function at `start` moves the stack pointer below the frame pointer.
 * Later code may move it further, as alloca does. False if it makes no frame, or one whose size varies.
 */
MUST_CHECK bool x86_frame_size(const struct x86 *x86, const struct elf_file *binary, uint64_t start,
			       int32_t *size);
