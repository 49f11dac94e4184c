#include "unwind/red_zone.h"

#include <dwarf.h>

enum {
	WORD = 8,
	LARGEST_FRAME = 4096,
};

static bool needs_red_zone(const struct cfi_row *row)
{
	/* The operand 0x78 is -8. */
	static const uint8_t cfa[] = { DW_OP_breg7, 0x78, DW_OP_deref, DW_OP_plus_uconst, WORD };
	return row->cfa.kind == CFI_IS_EXPRESSION && row->cfa.value == sizeof(cfa) &&
	       !memcmp(row->cfa.expression, cfa, sizeof(cfa));
}

static uint64_t word_at(const struct unwind_state *state, uint64_t depth)
{
	struct cursor c = cursor_at(state->stack, depth);
	return cursor_u64(&c);
}

/* The frame's other pointers to the stack are its arguments, and what they point at lies beyond it. */
bool red_zone_avoid(const struct cfi_row *row, struct machine *machine, struct process *process,
		    const struct unwind_state *state, struct cfi_row *instead)
{
	if (!needs_red_zone(row))
		return false;
	uint64_t nearest = LARGEST_FRAME;
	for (uint64_t slot = 0; slot < nearest; slot += WORD) {
		uint64_t depth = word_at(state, slot) - state->stack_start;
		if (depth <= slot || depth >= nearest || depth % WORD)
			continue;
		const struct mapping *mapping =
			machine_find(machine, process, PERF_RECORD_MISC_USER, word_at(state, depth));
		nearest = mapping && mapping->is_code ? depth : nearest;
	}
	*instead = *row;
	instead->cfa = (struct cfi_rule){ CFI_IN_REGISTER, (int64_t)nearest + WORD };
	instead->cfa_register = DW_OP_breg7 - DW_OP_breg0;
	return nearest < LARGEST_FRAME;
}
