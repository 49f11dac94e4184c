/* Finds the further files that a binary's DWARF refers to. Each is taken only if it has the right ID. */
#pragma once

#include "base/interner.h"
#include "binary/dwarf_entry.h"
#include "binary/locate.h"

/* All is borrowed. */
struct debug_origin {
	const struct binary_search *search;
	const char *path; /* that the binary ran under */
	const struct elf_file *binary;
	const struct elf_file *file; /* has the DWARF: the binary, or its debug file */
};

/* `debug_file` may be NULL, and then `file` is the binary even if that has no DWARF. */
static inline struct debug_origin debug_origin_of(const struct binary_search *search, const char *path,
						  const struct elf_file *binary,
						  const struct elf_file *debug_file)
{
	return (struct debug_origin){ search, path, binary,
				      debug_file && !elf_file_has_dwarf(binary) ? debug_file : binary };
}

/* The file that dwz made. NULL if the DWARF needs none, or it is nowhere. */
struct elf_file *debug_locate_supplement(const struct debug_origin *origin);

/* Keeps the .dwo and .dwp files that have been tried. Zero it and set the first field. */
struct split_search {
	struct debug_origin origin;
	struct interner paths;
	VEC(struct elf_file *) files; /* by the id of the path; NULL where there is none */
};

/* Why a split unit was not found. */
struct split_failure {
	const char *name;  /* of its .dwo file; lives as long as the skeleton's file */
	const char *wrong; /* a file that is there and lacks it, or NULL; lives as long as the search */
};

/*
 * The unit that a skeleton stands for, or NULL. `file` must be zeroed; it holds the unit, and is to be
 * released before the search.
 */
struct dwarf_unit *split_search_find(struct split_search *search, struct dwarf_unit *skeleton,
				     struct dwarf_file *file, struct split_failure *failure);
void split_search_release(struct split_search *search);
