/* The parts of /proc/kcore that hold code, and the ELF headers of a file that has just those. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "binary/elf_file.h"

/* Zero it. */
struct core_extract {
	Elf64_Ehdr header;
	VEC(struct elf_segment) parts; /* by address; the offsets are in the whole core */
};

/* `head` is the start of the core. The strings are /proc/kallsyms and /proc/modules, and are cut up. */
MUST_CHECK struct wick_error *core_extract_choose(struct core_extract *extract, struct cursor head,
						  char *kallsyms, char *modules);
/* Appends what comes before the bytes of the parts, which follow one another. */
void core_extract_put_head(const struct core_extract *extract, struct text *out);
void core_extract_release(struct core_extract *extract);
