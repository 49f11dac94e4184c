/* DWARF expressions. */
#include <dwarf.h>

#include "fuzz.h"
#include "support/bytes.h"
#include "unwind/expression.h"

static bool evaluate(struct span code, uint32_t known, uint64_t *result)
{
	static const uint64_t stack[] = { 0x1008, 0x1010, UINT64_MAX, BIT(63) };
	struct unwind_state state = { .known = known,
				      .stack = cursor_over(stack, sizeof(stack), false),
				      .stack_start = 0x1000 };
	for (unsigned i = 0; i < CFI_REGISTERS; i++)
		state.registers[i] = known & BIT(i) ? 0x1000 + i : 0xdead;
	return expression_evaluate(cursor_over(code.data, code.size, false), &state, &state.stack_start,
				   result);
}

/* A result that was reached without some registers cannot depend on them. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	uint64_t with_all, with_some;
	bool all = evaluate((struct span){ data, size }, UINT32_MAX, &with_all);
	if (evaluate((struct span){ data, size }, 0x100c1, &with_some))
		REQUIRE(all && with_all == with_some);
	return 0;
}

unsigned fuzz_prepare(struct seeds *seeds)
{
	const struct span programs[] = {
		SPAN(DW_OP_breg7, 8, DW_OP_breg16, 0, DW_OP_lit15, DW_OP_and, DW_OP_lit11, DW_OP_ge,
		     DW_OP_lit3, DW_OP_shl, DW_OP_plus),
		SPAN(DW_OP_bregx, 0, 0, DW_OP_deref, DW_OP_deref_size, 2, DW_OP_plus_uconst, 0x80, 1),
		SPAN(DW_OP_lit5, DW_OP_lit1, DW_OP_minus, DW_OP_dup, DW_OP_bra, 0, 0, DW_OP_skip, 0, 0),
		SPAN(DW_OP_const8s, 0, 0, 0, 0, 0, 0, 0, 0x80, DW_OP_consts, 0x7f, DW_OP_div, DW_OP_abs,
		     DW_OP_lit7, DW_OP_shra),
		SPAN(DW_OP_lit1, DW_OP_over, DW_OP_rot, DW_OP_swap, DW_OP_pick, 2, DW_OP_mod, DW_OP_drop),
	};
	for (size_t i = 0; i < ARRAY_LEN(programs); i++) {
		uint64_t result;
		REQUIRE(evaluate(programs[i], UINT32_MAX, &result));
		seeds_add(seeds, programs[i].data, programs[i].size);
	}
	return 200000;
}
