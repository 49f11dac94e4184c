/*
 * OpenSSL's SHA code for AVX2 keeps the place of its return address just below the stack pointer, which the
 * kernel does not copy. The same value stays further up in its frame, but CFI does not say where.
 */
#pragma once

#include "model/machine.h"
#include "unwind/arch.h"

/* For an innermost frame. If its row needs that word and the frame has it, gives a row that does without. */
MUST_CHECK bool red_zone_avoid(const struct cfi_row *row, struct machine *machine, struct process *process,
			       const struct unwind_state *state, struct cfi_row *instead);
