/* A unit's table of source lines. */
#pragma once

#include "binary/dwarf_ranges.h"

struct dwarf_row {
	uint64_t address;
	uint32_t file, line;
};

struct dwarf_source {
	const char *name; /* or NULL */
	uint64_t folder;
	char *path;		 /* NULL until first needed */
	const uint8_t *checksum; /* an MD5, or NULL */
};

/* A zeroed table is empty. */
struct dwarf_lines {
	VEC(const char *) folders; /* the first is the compiler's; any may be NULL */
	VEC(struct dwarf_source) sources;
	VEC(struct dwarf_row) rows;
	struct dwarf_ranges
		sequences; /* sorted; the owner is the index of the first row << 32 | their count */
};

/* Keeps what it could read. The unit's ELF files must outlive the table. */
void dwarf_lines_read(struct dwarf_lines *lines, struct dwarf_unit *unit);
void dwarf_lines_release(struct dwarf_lines *lines);
/* NULL if no row covers the address. */
const struct dwarf_row *dwarf_lines_find(const struct dwarf_lines *lines, uint64_t address);
/* The path of the source file with this number, or NULL. It lives as long as the table. */
const char *dwarf_lines_path(struct dwarf_lines *lines, uint64_t file);
/* Likewise the 16 bytes of its MD5. */
const uint8_t *dwarf_lines_checksum(const struct dwarf_lines *lines, uint64_t file);
