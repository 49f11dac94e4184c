/*
 * Arm's exception tables say nothing of prologues and epilogues, where samples fall too, and most C code has
 * no entries in them. So the code is followed to a call at which the tables hold, or to its return.
 */
#pragma once

#include "binary/exidx.h"

/*
 * The row for an instruction that was interrupted, or for the last byte of a call, whose address is odd.
 * False if neither the tables nor the code tell.
 */
MUST_CHECK bool arm_frame_row(const struct exidx_table *table, uint64_t address, struct cfi_row *row);
