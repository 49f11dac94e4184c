/* Call frame information: for any address, how to get from its frame to the caller's. */
#pragma once

#include "binary/elf_file.h"

/* Rules for higher DWARF register numbers (vectors and the like) are read and dropped. */
enum {
	CFI_REGISTERS = 32
};

enum cfi_rule_kind {
	CFI_SAME, /* the caller's value is still in the register */
	CFI_UNDEFINED,
	CFI_AT_OFFSET,	 /* saved at CFA + value */
	CFI_IS_OFFSET,	 /* is CFA + value */
	CFI_IN_REGISTER, /* is in the register numbered value */
	CFI_AT_EXPRESSION,
	CFI_IS_EXPRESSION,
};

struct cfi_rule {
	enum cfi_rule_kind kind;
	int64_t value;		   /* for an expression, its size */
	const uint8_t *expression; /* lives as long as the file */
};

struct cfi_row {
	/* The canonical frame address: cfa_register + cfa.value, unless cfa.kind is CFI_IS_EXPRESSION. */
	struct cfi_rule cfa;
	uint64_t cfa_register;
	struct cfi_rule rules[CFI_REGISTERS];
	uint32_t return_register; /* below CFI_REGISTERS */
	bool is_signal_frame;	  /* the caller was interrupted and made no call */
	bool swap;		  /* the expressions' byte order */
	/* DWARF cannot say these. */
	bool has_frame_record; /* the frame pointer points at the saved one, whatever gives the CFA */
	bool switches_stacks;  /* the caller's frame may be on another stack */
};

struct cfi_start {
	uint64_t address, offset;
};

/* The entries of one .eh_frame or .debug_frame section. A zeroed table is empty. */
struct cfi_table {
	struct cursor entries;
	uint64_t address; /* of the entries */
	bool is_eh_frame;
	uint8_t address_size;
	struct cursor linker_index; /* from .eh_frame_hdr: pairs of 32-bit distances from index_base */
	uint64_t index_base;
	VEC(struct cfi_start) index; /* made here when the linker made none */
};

/* The file must outlive the table. A missing or unreadable section leaves the table empty. */
void cfi_table_open_eh_frame(struct cfi_table *table, const struct elf_file *file);
void cfi_table_open_debug_frame(struct cfi_table *table, const struct elf_file *file);
void cfi_table_release(struct cfi_table *table);

/* A function's entry, together with what it takes from its common entry. */
struct cfi_entry {
	uint64_t start, size;
	uint64_t code_alignment, return_register;
	int64_t data_alignment;
	uint8_t pointer_encoding;
	bool is_signal_frame;
	struct cursor initial_program, program;
};

/* These return false if no valid entry covers the link-time address. */
MUST_CHECK bool cfi_table_find(const struct cfi_table *table, uint64_t address, struct cfi_entry *entry);
MUST_CHECK bool cfi_table_row(const struct cfi_table *table, uint64_t address, struct cfi_row *row);
/* The entry so many places from the last that starts at or before the address. False if there is none. */
MUST_CHECK bool cfi_table_neighbour(const struct cfi_table *table, uint64_t address, int distance,
				    struct cfi_entry *entry);

/* Reads a pointer in one of the DW_EH_PE encodings from among the table's entries. */
uint64_t cfi_table_pointer(const struct cfi_table *table, struct cursor *c, uint8_t encoding);
