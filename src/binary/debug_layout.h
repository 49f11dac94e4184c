/* Where the code lay in a binary of which only the separate debug file is at hand. */
#pragma once

#include "binary/elf_file.h"

/*
 * Gives a file that lacks its code the segments of the binary that it was split from, as far as they can be
 * deduced. Returns whether any code is among them.
 */
MUST_CHECK bool debug_layout_restore(struct elf_file *file);
