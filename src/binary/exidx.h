/* The exception tables of 32-bit Arm, .ARM.exidx and .ARM.extab, read as call frame information. */
#pragma once

#include "binary/cfi.h"

enum {
	ARM_SP = 13,
	ARM_LR = 14,
	ARM_PC = 15,
	ARM_REGISTERS = 16,
};

/* A zeroed table is empty. It holds nothing to release. */
struct exidx_table {
	const struct elf_file *file;
	struct cursor index;
	uint64_t address; /* of the index */
};

/* The file must outlive the table, which is empty unless the file has one. */
void exidx_table_open(struct exidx_table *table, const struct elf_file *file);
/*
 * The row for the function around a link-time address, or false. The tables describe a frame only as it is
 * while its function makes a call; binary/arm_frame.h has the rows for other moments.
 */
MUST_CHECK bool exidx_table_row(const struct exidx_table *table, uint64_t address, struct cfi_row *row);
