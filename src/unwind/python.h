/*
 * Python names its functions by calling its interpreter through a generated trampoline for each. On x86-64
 * those of Python 3.12 keep no frame pointer.
 */
#pragma once

#include "model/machine.h"
#include "unwind/rules.h"

/* For a frame without a rule of its own, which has called the frame `callee`. NULL unless it is such a one.
 */
const struct rule *python_trampoline_rule(const struct arch *arch, struct machine *machine,
					  struct process *process, const struct unwind_state *state,
					  uint32_t callee);
