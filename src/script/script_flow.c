#include "script/script_flow.h"

#include <stdio.h>

enum {
	FLAGS_WIDTH = 21,
	STATE_FLAGS = FLOW_IN_TRANSACTION | FLOW_INTERRUPTS_OFF | FLOW_INTERRUPTS_TOGGLED,
};

/* NULL for a combination that has no name. */
static const char *name_of(unsigned kind)
{
	switch (kind ^ FLOW_BRANCH) {
	case 0:
		return "jmp";
	case FLOW_CONDITIONAL:
		return "jcc";
	case FLOW_CALL:
		return "call";
	case FLOW_RETURN:
		return "return";
	case FLOW_CALL | FLOW_SYSTEM_CALL:
		return "syscall";
	case FLOW_RETURN | FLOW_SYSTEM_CALL:
		return "sysret";
	case FLOW_CALL | FLOW_INTERRUPT:
		return "int";
	case FLOW_CALL | FLOW_INTERRUPT | FLOW_ASYNCHRONOUS:
		return "hw int";
	case FLOW_RETURN | FLOW_INTERRUPT:
		return "iret";
	case FLOW_ASYNCHRONOUS:
		return "async";
	case FLOW_ABORT:
		return "tx abrt";
	case FLOW_CALL | FLOW_VM_ENTRY:
		return "vmentry";
	case FLOW_CALL | FLOW_VM_EXIT:
		return "vmexit";
	default:
		return NULL;
	}
}

static const char *letters_of(unsigned flags, char out[static 17])
{
	char *end = out;
	for (; flags; flags &= flags - 1)
		*end++ = "bcrosyiABExghDt?"[__builtin_ctz(flags)];
	*end = '\0';
	return out;
}

void flag_text_render(struct flag_text *slot, uint16_t flags)
{
	const char *edge = flags & FLOW_TRACE_BEGIN ? "tr strt " : flags & FLOW_TRACE_END ? "tr end  " : "";
	const char *name = name_of(flags & ~(unsigned)(STATE_FLAGS | FLOW_TRACE_BEGIN | FLOW_TRACE_END));
	char letters[17], state[20] = "";
	if (!name && !*edge && flags & ~STATE_FLAGS)
		name = letters_of(flags, letters);
	else if (flags & STATE_FLAGS)
		snprintf(state, sizeof(state), "(%s)", letters_of(flags & STATE_FLAGS, letters));
	name = name ? name : "";
	/* As in perf, a state is aligned as if no edge preceded the name. */
	int width = FLAGS_WIDTH - (int)strlen(name) - (*state && *name ? 0 : (int)strlen(edge));
	slot->size =
		(uint8_t)snprintf(slot->text, sizeof(slot->text), "  %s%s%*s ", edge, name, width, state);
	slot->flags = flags;
}

void flow_add_ipc(const struct sample_flow *flow, struct text *out)
{
	if (!flow->cycles || !flow->instructions)
		return;
	uint64_t hundredths = flow->instructions * 100 / flow->cycles;
	text_add_string(out, " \t IPC: ");
	text_add_decimal(out, hundredths / 100, 0);
	text_add_char(out, '.');
	text_add_digits(out, hundredths % 100, 2);
	text_add_string(out, " (");
	text_add_decimal(out, flow->instructions, 0);
	text_add_char(out, '/');
	text_add_decimal(out, flow->cycles, 0);
	text_add_string(out, ") ");
}
