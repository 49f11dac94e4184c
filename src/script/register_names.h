/* perf's names for the registers that samples hold. */
#pragma once

#include "base/macros.h"

struct register_names {
	char by_number[64][8]; /* the kernel's number, which is a bit of the mask */
};

/* `machine` is as in ELF. Whatever has no name is "unknown". */
void register_names_of(uint16_t machine, struct register_names *out);
