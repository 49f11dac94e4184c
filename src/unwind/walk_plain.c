/* Most callers can be found from two registers. The others are restored afterwards, and only if needed. */
#include "unwind/register_marks.h"
#include "unwind/step.h"
#include "unwind/walk.h"

/* What it takes to go on from a frame. */
struct position {
	const struct rule *rule;
	uint64_t sp, fp;
};

/* `cfa` is an offset in the copy. */
static ALWAYS_INLINE uint64_t saved_word(const uint8_t *copy, uint64_t cfa, int32_t offset)
{
	uint64_t word;
	memcpy(&word, copy + (cfa + (uint64_t)offset), sizeof(word));
	return word;
}

static ALWAYS_INLINE void mark_saved(struct register_marks *marks, const struct rule *rule,
				     const uint8_t *copy, uint64_t cfa)
{
	for (const struct saved_register *saved = rule->saved, *end = saved + rule->saved_count; saved < end;
	     saved++)
		marks->bytes[saved->mark_place] = register_mark(saved_word(copy, cfa, saved->offset));
}

static ALWAYS_INLINE const struct known_caller *find_caller(struct walk *walk, struct module *module,
							    uint64_t offset)
{
	struct known_caller *caller = &walk->known->items[(offset ^ offset / KNOWN_CALLERS) % KNOWN_CALLERS];
	if (UNLIKELY(caller->offset != offset || caller->module != module->id || !caller->frame)) {
		uint32_t frame = catalog_add_frame(walk->machine->catalog, module, offset, false);
		*caller = (struct known_caller){ offset, module->id, frame,
						 rule_book_find(walk->rules, frame) };
	}
	return caller;
}

/* Returns whether the walk has to end where it has got to. `marks` is NULL unless there is a history. */
static ALWAYS_INLINE bool add_callers(struct walk *walk, struct position *at, struct register_marks *marks)
{
	struct machine *machine = walk->machine;
	struct process *process = walk->request->process;
	const struct arch *arch = walk->rules->arch;
	const uint8_t *copy = walk->state.stack.pos;
	const uint64_t start = walk->state.stack_start, size = cursor_left(&walk->state.stack);
	struct chain *chain = walk->chain;
	while (at->rule->is_plain && chain->len < walk->limit) {
		const struct rule *rule = at->rule;
		uint64_t sp = (rule->cfa_register == arch->stack_pointer ? at->sp : at->fp) +
			      (uint64_t)rule->cfa_offset;
		uint64_t cfa = sp - start;
		/* A slot below the copy has been popped. */
		if (UNLIKELY(cfa + (uint64_t)rule->lowest > UINT32_MAX || sp <= at->sp))
			return false;
		if (UNLIKELY(cfa + (uint64_t)rule->highest + sizeof(uint64_t) > size))
			return true;
		uint64_t pc = saved_word(copy, cfa, rule->return_offset),
			 address = (pc & arch->code_address_mask) - 1;
		const struct mapping *mapping =
			machine_find(machine, process, PERF_RECORD_MISC_USER, address);
		if (UNLIKELY(!mapping || !mapping->is_code))
			return false;
		const struct known_caller *caller =
			find_caller(walk, mapping->module, address + mapping->bias);
		const struct rule *next = caller->rule;
		uint32_t frame = caller->frame;
		if (UNLIKELY(!next->is_plain && next->kind != RULE_OUTERMOST))
			return false;
		chain->items[chain->len++] = (struct chain_link){ address, frame, true };
		if (marks) {
			mark_saved(marks, rule, copy, cfa);
			walk->calls->items[walk->calls->len++] =
				(struct call){ sp, pc, register_marks_digest(marks), frame };
		}
		uint64_t fp = saved_word(copy, cfa, rule->frame_pointer_offset);
		*at = (struct position){ next, sp, rule->saves_frame_pointer ? fp : at->fp };
	}
	return true;
}

/* Takes the steps in full that led to the chain's entries from `first` on. They cannot fail. */
static void restore_registers(struct walk *walk, const struct rule *rule, size_t first)
{
	const struct arch *arch = walk->rules->arch;
	for (size_t i = first; i < walk->chain->len && step(arch, rule, &walk->state); i++) {
		walk->state.known &= ~arch_link_bit(arch);
		rule = rule_book_find(walk->rules, walk->chain->items[i].frame);
	}
}

const struct rule *walk_plain_frames(struct walk *walk, const struct rule *rule)
{
	const struct arch *arch = walk->rules->arch;
	struct unwind_state *state = &walk->state;
	if (state->stack.swap || !unwind_state_has(state, arch->frame_pointer))
		return rule;
	uint64_t *sp = &state->registers[arch->stack_pointer], *fp = &state->registers[arch->frame_pointer];
	struct position at = { rule, *sp, *fp };
	size_t first = walk->chain->len;
	bool must_end;
	if (walk->history) {
		struct register_marks marks = register_marks_of(arch, state);
		must_end = add_callers(walk, &at, &marks);
	} else {
		must_end = add_callers(walk, &at, NULL);
	}
	if (must_end) {
		*sp = at.sp;
		*fp = at.fp;
	} else {
		restore_registers(walk, rule, first);
	}
	return at.rule;
}
