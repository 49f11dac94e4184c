/* The running kernel's memory. /proc/kcore is an ELF file, but one that cannot be mapped. */
#pragma once

#include "base/text.h"

/* Appends `size` bytes from an address on, or as many as its segment has. False if there are none. */
MUST_CHECK bool kcore_read(const char *path, uint64_t address, uint64_t size, struct text *into);
