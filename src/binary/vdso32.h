/*
 * The vDSO that the running kernel gives to 32-bit processes, all of whose system calls go through it on x86.
 */
#pragma once

#include "binary/elf_file.h"

#define VDSO32_NAME "[vdso32]"

/* NULL if the kernel is not x86-64's, or will not show it. It takes a child process for a moment. */
struct elf_file *vdso32_open_own(void);
