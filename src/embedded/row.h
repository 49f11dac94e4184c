/* A row of call frame information as a string of bytes, which means the same in either byte order. */
#pragma once

#include "base/text.h"
#include "binary/cfi.h"

void row_pack(const struct cfi_row *row, struct text *out);
/* The row's expressions point into the bytes. Returns false unless those are exactly one valid row. */
MUST_CHECK bool row_unpack(struct cursor bytes, struct cfi_row *row);
