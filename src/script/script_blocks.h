/* The instructions that ran between a sample's latest branches: the field `brstackinsn` and its kin. */
#pragma once

#include "script/script_instruction.h"
#include "script/script_record.h"

/* Adds whole lines, after ending the sample's. The record is decoded. A `limit` of 0 blocks is none. */
void script_add_blocks(const struct instruction_printer *printer, const struct record_fields *record,
		       uint64_t limit, struct text *out);
