/* Go's runtime needs a table of its functions, so stripping leaves that in. This reads Go 1.18's and later.
 */
#pragma once

#include "binary/elf_file.h"

/* A zeroed table is empty. */
struct go_table {
	uint64_t count, text;
	struct cursor names, steps;
	struct cursor functions; /* pairs of a start in the text and the offset here of a description; then
				    the end */
	uint8_t instruction_size;
	bool has_first_lines; /* in the descriptions, from Go 1.20 on */
};

struct go_function {
	uint64_t start, end; /* link-time addresses */
	const char *name;
	uint32_t depths; /* where they begin among the table's steps */
	bool is_outermost;
	bool sets_stack_pointer; /* to a value that its depths do not tell */
};

static inline bool is_go_program(const struct elf_file *file)
{
	return elf_file_section(file, ".go.buildinfo").handle;
}

/* The file must outlive the table, which is empty unless that is a Go program. */
void go_table_open(struct go_table *table, const struct elf_file *file);

/* These return false if there is no such function, or its description is damaged. */
MUST_CHECK bool go_table_function(const struct go_table *table, uint64_t index, struct go_function *function);
MUST_CHECK bool go_table_find(const struct go_table *table, uint64_t address, struct go_function *function);

/* How far the stack pointer is below its value on entry, at an address in the function. -1 if not known. */
int32_t go_table_depth(const struct go_table *table, const struct go_function *function, uint64_t address);
