/* The parts of a binary that a loader maps as code, which can show that a mapping was of another build. */
#pragma once

#include "binary/elf_file.h"

struct layout {
	/*
	 * In the file. The first is that of all segments as they lie in memory, which a loader may map first.
	 */
	struct extent {
		uint64_t start, end;
	} extents[8];
	size_t count; /* 0 if nothing is known */
};

struct layout layout_of(const struct elf_file *file);
/* Whether a loader can have made an executable mapping of these bytes, with pages of any size. */
bool layout_allows(const struct layout *layout, uint64_t offset, uint64_t size);
