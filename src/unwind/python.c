#include "unwind/python.h"

enum {
	X86_64_SP = 7,
	X86_64_PC = 16
};

#define RULE_WITH_FRAME_OF(size)                                                                             \
	{                                                                                                    \
		.kind = RULE_SIMPLE, .cfa_register = X86_64_SP, .cfa_offset = (size),                        \
		.return_register = X86_64_PC, .saved_count = 1, .saved_mask = BIT(X86_64_PC), .lowest = -8,  \
		.highest = -8, .saved = {                                                                    \
			{ -8, X86_64_PC }                                                                    \
		}                                                                                            \
	}

static const struct rule trampoline_rule = RULE_WITH_FRAME_OF(16), entry_rule = RULE_WITH_FRAME_OF(8);

static bool is_python(const struct module *module)
{
	const char *name = module->key.kind == MODULE_FILE ? path_base(module->key.path) : "";
	return starts_with(name, "python3") || starts_with(name, "libpython3");
}

/* Nothing else that is generated both calls the interpreter and returns into it from so small a frame. */
const struct rule *python_trampoline_rule(const struct arch *arch, struct machine *machine,
					  struct process *process, const struct unwind_state *state,
					  uint32_t callee)
{
	const struct module *python =
		catalog_module(machine->catalog, catalog_frame(machine->catalog, callee)->module);
	uint64_t sp = state->registers[arch->stack_pointer];
	if (arch->machine != EM_X86_64 || unwind_state_get(state, arch->frame_pointer) == sp ||
	    !is_python(python))
		return NULL;
	struct cursor slot = cursor_at(state->stack, sp + 8 - state->stack_start);
	const struct mapping *caller =
		machine_find(machine, process, PERF_RECORD_MISC_USER, cursor_u64(&slot));
	return slot.failed || (caller && caller->is_code && caller->module == python) ? &trampoline_rule
										      : NULL;
}

/* The stack is aligned to 16 bytes before a call, which tells whether the trampoline has moved it yet. */
const struct rule *python_innermost_rule(const struct arch *arch, struct machine *machine,
					 struct process *process, const struct unwind_state *state,
					 uint32_t frame)
{
	const struct module *own =
		catalog_module(machine->catalog, catalog_frame(machine->catalog, frame)->module);
	uint64_t sp = state->stack_start;
	if (arch->machine != EM_X86_64 || own->key.kind != MODULE_JIT ||
	    unwind_state_get(state, arch->frame_pointer) == sp)
		return NULL;
	struct cursor slot = cursor_at(state->stack, sp & 8 ? 0 : 8);
	const struct mapping *caller =
		machine_find(machine, process, PERF_RECORD_MISC_USER, cursor_u64(&slot));
	if (!caller || !caller->is_code || !is_python(caller->module))
		return NULL;
	return sp & 8 ? &entry_rule : &trampoline_rule;
}
