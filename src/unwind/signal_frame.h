/*
 * The frame that an arm64 kernel pushes to run a signal handler. No CFI describes it, and its frame record
 * leads past the interrupted function. It is recognised on the stack, so the vDSO's file is not needed.
 */
#pragma once

#include "unwind/arch.h"

/* Whether such a frame starts at the stack pointer, and ends with the record at the frame pointer. */
bool arm64_is_at_signal_frame(const struct arch *arch, const struct unwind_state *state);
/* Gives the state of the interrupted code. */
MUST_CHECK bool arm64_leave_signal_frame(const struct arch *arch, struct unwind_state *state);
