/* The DWARF expressions that call frame information uses. */
#pragma once

#include "unwind/arch.h"

/*
 * `cfa`, unless it is NULL, is on the stack at the start. Returns false if the expression is invalid
 * or needs a register or memory that the state lacks.
 */
MUST_CHECK bool expression_evaluate(struct cursor code, struct unwind_state *state, const uint64_t *cfa,
				    uint64_t *result);
