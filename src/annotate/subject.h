/* The function that is being listed: its proven bytes, its lines, and the names of what it refers to. */
#pragma once

#include "annotate/dumped_code.h"
#include "binary/instruction.h"
#include "binary/plt_slots.h"
#include "session/session.h"

/* What is kept of a module from one function to the next. Zero it. */
struct module_extras {
	struct dumped_code *dump;
	struct plt_slots slots;
	bool has_slots, has_sought_vmlinux;
	struct elf_file *vmlinux;
	struct debug_info *kernel_lines;
	uint64_t anchor; /* the address in vmlinux of the kernel's offset 0 */
};

void module_extras_release(struct module_extras *extras);

/* Zero it and set the first four fields. */
struct subject {
	struct session *session;
	const struct function *function; /* not an inlined one */
	const struct module *module;
	struct module_extras *extras;

	const struct module_symbols *symbols;
	struct cursor code;
	uint64_t address;
	uint16_t machine; /* an EM_ value */
	unsigned bits;
	struct dumped_piece piece; /* of generated code */
	const char *doubt;	   /* how the bytes may differ from those that ran, or NULL; static */
};

/* The error gives only the cause and the remedy. The bytes may go into the arena. */
MUST_CHECK struct wick_error *subject_find(struct subject *subject, struct arena *arena);
/* The innermost line, and the inlined calls, at a distance from the function's start. */
struct source_line subject_find_lines(const struct subject *subject, uint64_t distance,
				      struct inlined_calls *calls);

/*
 * subject_names.c: appends " <name+0x1f>" for an instruction's address, if that has a name. Returns the
 * other function that the instruction leads to, or 0.
 */
uint32_t subject_add_name(const struct subject *subject, const struct instruction *instruction,
			  struct text *out);
/* Appends a name from a binary for a row that says more after it. A long one loses its template arguments. */
void subject_add_short_name(const struct subject *subject, const char *name, struct text *out);
