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
/* Likewise for a sample's own frame, at which any trampoline may be without its frame pointer. */
const struct rule *python_innermost_rule(const struct arch *arch, struct machine *machine,
					 struct process *process, const struct unwind_state *state,
					 uint32_t frame);
