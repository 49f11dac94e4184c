#include "unwind/unwinder.h"

#include "unwind/expression.h"
#include "unwind/rules.h"
#include "unwind/signal_frame.h"

/* A 64 KiB copy holds 4,096 of the smallest frames. The bound also ends cycles through signal frames. */
enum {
	MAX_FRAMES = 4096
};

struct unwinder {
	struct machine *machine;
	struct rule_book rules;
};

/* One sample's unwinding. */
struct walk {
	struct unwinder *unwinder;
	const struct arch *arch;
	const struct unwind_request *request;
	struct unwind_state state;
	struct chain *chain;
	size_t limit; /* of the chain's length */
	uint64_t first_frame_pointer;
};

struct unwinder *unwinder_new(struct machine *machine, uint16_t elf_machine,
			      const struct binary_search *search)
{
	struct unwinder *unwinder = malloc(sizeof(*unwinder));
	if (unwinder)
		*unwinder = (struct unwinder){ machine, { arch_of(elf_machine), machine->catalog, *search } };
	return unwinder;
}

void unwinder_free(struct unwinder *unwinder)
{
	if (!unwinder)
		return;
	rule_book_release(&unwinder->rules);
	free(unwinder);
}

void unwinder_use_embedded(struct unwinder *unwinder, const struct embedded *embedded)
{
	unwinder->rules.embedded = embedded;
}

void unwinder_use_supplier(struct unwinder *unwinder, struct binary_supplier supplier)
{
	unwinder->rules.supplier = supplier;
}

static ALWAYS_INLINE void set_register(struct unwind_state *state, unsigned number, uint64_t value)
{
	state->registers[number] = value;
	state->known |= 1u << number;
}

static bool load_registers(const struct arch *arch, const struct sample_tail *sample,
			   struct unwind_state *state)
{
	struct cursor values = sample->user_regs.values;
	state->known = 0;
	state->pc = 0;
	for (uint64_t mask = sample->user_regs.mask; mask; mask &= mask - 1) {
		unsigned number = (unsigned)__builtin_ctzll(mask);
		uint64_t value = cursor_u64(&values);
		if (number == arch->sampled_pc)
			state->pc = value;
		if (number < ARRAY_LEN(arch->registers) && arch->registers[number].name &&
		    arch->registers[number].dwarf != NO_REGISTER)
			set_register(state, arch->registers[number].dwarf, value);
	}
	state->stack = sample->stack;
	state->stack_start = unwind_state_get(state, arch->stack_pointer);
	return state->pc;
}

static ALWAYS_INLINE bool step_simple(const struct arch *arch, const struct rule *rule,
				      struct unwind_state *state)
{
	if (UNLIKELY(!unwind_state_has(state, rule->cfa_register)))
		return false;
	uint64_t cfa = state->registers[rule->cfa_register] + (uint64_t)rule->cfa_offset;
	set_register(state, arch->stack_pointer, cfa - arch->cfa_bias); /* unless it is among the saved */
	for (unsigned i = 0; i < rule->saved_count; i++) {
		uint64_t slot = cfa + (uint64_t)rule->saved[i].offset, value;
		/* A slot below the stack pointer has been popped: compilers do not describe epilogues
		 * exactly. */
		if (UNLIKELY(slot < state->stack_start) && rule->saved[i].number != rule->return_register)
			continue;
		if (UNLIKELY(!unwind_state_load(state, slot, &value)))
			return false;
		set_register(state, rule->saved[i].number, value);
	}
	state->known &= ~rule->undefined;
	state->pc = state->registers[rule->return_register];
	return unwind_state_has(state, rule->return_register);
}

static bool evaluate(const struct cfi_row *row, const struct cfi_rule *rule, struct unwind_state *state,
		     const uint64_t *cfa, uint64_t *value)
{
	return expression_evaluate(cursor_over(rule->expression, (size_t)rule->value, row->swap), state, cfa,
				   value);
}

/* GCC keeps "saved where it points" as the frame pointer's rule after a realigned frame has popped it. */
static bool is_stale(const struct arch *arch, const struct cfi_row *row, unsigned number, uint64_t slot,
		     uint64_t cfa)
{
	return number == arch->frame_pointer && row->rules[number].kind == CFI_AT_EXPRESSION &&
	       !row->is_signal_frame && slot >= cfa;
}

static bool recover(const struct arch *arch, const struct cfi_row *row, unsigned number,
		    struct unwind_state *state, uint64_t cfa, uint64_t *value)
{
	const struct cfi_rule *rule = &row->rules[number];
	uint64_t source = rule->kind == CFI_IN_REGISTER ? (uint64_t)rule->value : number;
	switch (rule->kind) {
	case CFI_UNDEFINED:
		return false;
	case CFI_IS_OFFSET:
		*value = cfa + (uint64_t)rule->value;
		return true;
	case CFI_IS_EXPRESSION:
		return evaluate(row, rule, state, &cfa, value);
	case CFI_AT_OFFSET:
	case CFI_AT_EXPRESSION:
		*value = cfa + (uint64_t)rule->value;
		if (rule->kind == CFI_AT_EXPRESSION && !evaluate(row, rule, state, &cfa, value))
			return false;
		if ((*value >= state->stack_start && !is_stale(arch, row, number, *value, cfa)) ||
		    number == row->return_register)
			return unwind_state_load(state, *value, value);
		break; /* popped already */
	default:
		break;
	}
	*value = unwind_state_get(state, source);
	return unwind_state_has(state, source);
}

static bool step_general(const struct arch *arch, const struct cfi_row *row, struct unwind_state *state)
{
	uint64_t cfa, value;
	if (row->cfa.kind != CFI_IS_EXPRESSION && unwind_state_has(state, row->cfa_register))
		cfa = state->registers[row->cfa_register] + (uint64_t)row->cfa.value;
	else if (row->cfa.kind != CFI_IS_EXPRESSION || !evaluate(row, &row->cfa, state, NULL, &cfa))
		return false;
	struct unwind_state caller = *state;
	caller.known = 0;
	for (unsigned number = 0; number < CFI_REGISTERS; number++)
		if (recover(arch, row, number, state, cfa, &value))
			set_register(&caller, number, value);
	if (row->rules[arch->stack_pointer].kind == CFI_SAME)
		set_register(&caller, arch->stack_pointer, cfa - arch->cfa_bias);
	if (!unwind_state_has(&caller, row->return_register) ||
	    !unwind_state_has(&caller, arch->stack_pointer))
		return false;
	caller.pc = caller.registers[row->return_register];
	*state = caller;
	return true;
}

/* For code without CFI, such as a JIT's. The walk goes on only if this leads to code. */
static bool step_by_frame_pointer(const struct arch *arch, struct unwind_state *state)
{
	if (!unwind_state_has(state, arch->frame_pointer))
		return false;
	uint64_t record = state->registers[arch->frame_pointer], saved, return_address;
	if (record < state->registers[arch->stack_pointer] || !unwind_state_load(state, record, &saved) ||
	    !unwind_state_load(state, record + 8, &return_address)) {
		state->ran_out = false; /* nothing says that the register was a frame pointer */
		return false;
	}
	state->known = 0;
	set_register(state, arch->frame_pointer, saved);
	set_register(state, arch->stack_pointer, record + 16);
	state->pc = return_address;
	return return_address;
}

/*
 * On Arm a frame record may lie anywhere in its frame, so a step through one gives only a lower bound of the
 * caller's stack pointer. The caller's own record, if it keeps one, gives the value.
 */
static bool find_stack_pointer(const struct arch *arch, const struct rule *rule, struct unwind_state *state)
{
	if (rule->kind == RULE_NONE || rule->kind == RULE_SIGNAL ||
	    (rule->kind == RULE_SIMPLE && rule->cfa_register == arch->frame_pointer))
		return true;
	for (unsigned i = 0; rule->has_frame_record && i < rule->saved_count; i++) {
		if (rule->saved[i].number == arch->frame_pointer) {
			uint64_t cfa =
				state->registers[arch->frame_pointer] - (uint64_t)rule->saved[i].offset;
			set_register(state, arch->stack_pointer, cfa - (uint64_t)rule->cfa_offset);
			return true;
		}
	}
	return false;
}

static ALWAYS_INLINE bool step(const struct arch *arch, const struct rule *rule, struct unwind_state *state)
{
	state->ran_out = false;
	if (LIKELY(rule->kind == RULE_SIMPLE))
		return step_simple(arch, rule, state);
	if (rule->kind == RULE_SIGNAL)
		return arm64_leave_signal_frame(arch, state);
	return rule->kind == RULE_GENERAL ? step_general(arch, rule->row, state)
					  : step_by_frame_pointer(arch, state);
}

/* `state` holds the frame's registers, or is NULL. */
static ALWAYS_INLINE const struct rule *rule_of(struct walk *walk, uint32_t frame,
						const struct unwind_state *state)
{
	static const struct rule signal_rule = { .kind = RULE_SIGNAL, .is_signal_frame = true };
	const struct rule *rule = rule_book_find(&walk->unwinder->rules, frame);
	/* Older kernels gave the trampoline CFI, which described only the frame record. */
	if (UNLIKELY(rule->kind == RULE_NONE || rule->is_signal_frame) && state &&
	    walk->arch->machine == EM_AARCH64 && arm64_is_at_signal_frame(walk->arch, state))
		return &signal_rule;
	return rule;
}

/* Adds a caller's frame and returns its rule, or NULL if the address is not in code. */
static ALWAYS_INLINE const struct rule *add_caller(struct walk *walk, uint64_t pc, bool made_call,
						   const struct unwind_state *state)
{
	struct machine *machine = walk->unwinder->machine;
	uint64_t address = (pc & walk->arch->code_address_mask) - made_call;
	const struct mapping *mapping =
		machine_find(machine, walk->request->process, PERF_RECORD_MISC_USER, address);
	if (UNLIKELY(!mapping || !mapping->is_code))
		return NULL;
	struct chain_link link = {
		address, catalog_add_frame(machine->catalog, mapping->module, address + mapping->bias, false),
		made_call
	};
	const struct rule *rule = rule_of(walk, link.frame, state);
	/* A signal handler returns to the first instruction of a trampoline that never called it. */
	if (UNLIKELY(rule->is_signal_frame) && made_call)
		link = (struct chain_link){ address + 1,
					    catalog_add_frame(machine->catalog, mapping->module,
							      address + 1 + mapping->bias, false) };
	walk->chain->items[walk->chain->len++] = link;
	return rule;
}

/*
 * The kernel's chain from the return address in the frame record at `record` on. It is empty unless
 * the copy of the stack shows that the kernel's walk came through that record.
 */
static struct cursor kernel_chain_from(struct walk *walk, uint64_t record)
{
	struct cursor chain = walk->request->kernel_chain;
	cursor_u64(&chain); /* the interrupted address */
	for (uint64_t at = walk->first_frame_pointer, next, returns; at != record && cursor_left(&chain);
	     at = next) {
		uint64_t reported = cursor_u64(&chain);
		if (!unwind_state_load(&walk->state, at, &next) ||
		    (unwind_state_load(&walk->state, at + 8, &returns) &&
		     (returns ^ reported) & walk->arch->code_address_mask))
			cursor_fail(&chain);
	}
	return chain;
}

/* Each step is sound only if CFI says that the frame it leaves keeps a frame record. */
static enum stack_end follow_kernel_chain(struct walk *walk, const struct rule *rule, uint64_t record)
{
	struct cursor chain = kernel_chain_from(walk, record);
	while (rule && rule->has_frame_record && cursor_left(&chain) && walk->chain->len < walk->limit)
		rule = add_caller(walk, cursor_u64(&chain), true, NULL);
	return rule && rule->kind == RULE_OUTERMOST ? STACK_WHOLE : STACK_CUT;
}

static enum stack_end walk_callers(struct walk *walk, const struct rule *rule)
{
	const struct arch *arch = walk->arch;
	struct unwind_state *state = &walk->state;
	uint32_t link = arch->link_register == NO_REGISTER ? 0 : 1u << arch->link_register;
	bool sp_is_exact = true;
	/* A user's limit cuts nothing that was wanted. */
	while (rule->kind != RULE_OUTERMOST && walk->chain->len < walk->limit) {
		uint64_t sp = state->registers[arch->stack_pointer], pc = state->pc;
		uint64_t fp = unwind_state_get(state, arch->frame_pointer);
		if (UNLIKELY(!sp_is_exact) && !find_stack_pointer(arch, rule, state))
			return STACK_STUCK;
		if (UNLIKELY(!step(arch, rule, state)))
			return state->ran_out ? follow_kernel_chain(walk, rule, fp) : STACK_STUCK;
		if (UNLIKELY(!state->pc))
			return STACK_WHOLE;
		uint64_t caller_sp = state->registers[arch->stack_pointer];
		if (UNLIKELY(caller_sp <= sp) && !rule->is_signal_frame &&
		    (caller_sp < sp || state->pc == pc))
			return STACK_STUCK;
		sp_is_exact = !link || rule->kind != RULE_NONE;
		if (!rule->is_signal_frame)
			state->known &= ~link; /* the call has overwritten what the caller had there */
		rule = add_caller(walk, state->pc, !rule->is_signal_frame, state);
		if (UNLIKELY(!rule))
			return STACK_STUCK;
	}
	return rule->kind == RULE_OUTERMOST || walk->request->max_frames <= MAX_FRAMES ? STACK_WHOLE
										       : STACK_CUT;
}

enum stack_end unwinder_unwind(struct unwinder *unwinder, const struct unwind_request *request,
			       struct chain *chain)
{
	const struct sample_regs *regs = &request->sample->user_regs;
	if (!regs->abi || !request->max_frames)
		return STACK_WHOLE; /* a kernel thread has no user stack */
	struct machine *machine = unwinder->machine;
	struct walk walk = { unwinder, unwinder->rules.arch, request, .chain = chain,
			     .limit = chain->len + MIN(request->max_frames, MAX_FRAMES) };
	if (!walk.arch)
		return STACK_FOREIGN;
	if (!load_registers(walk.arch, request->sample, &walk.state))
		return STACK_STUCK;
	if (!vec_reserve(chain, walk.limit)) {
		machine->catalog->failed = true;
		return STACK_STUCK;
	}
	uint32_t frame =
		machine_frame(machine, request->process, PERF_RECORD_MISC_USER, walk.state.pc, false);
	chain->items[chain->len++] = (struct chain_link){ walk.state.pc, frame };
	if (regs->abi != PERF_SAMPLE_REGS_ABI_64)
		return STACK_FOREIGN;
	if (!walk.state.stack_start)
		return STACK_STUCK;
	walk.first_frame_pointer = unwind_state_get(&walk.state, walk.arch->frame_pointer);
	return walk_callers(&walk, rule_of(&walk, frame, &walk.state));
}

static bool keeps_return_address_in_register(const struct rule *rule)
{
	bool keeps = rule->kind == RULE_SIMPLE && !(rule->undefined & BIT(rule->return_register));
	for (unsigned i = 0; keeps && i < rule->saved_count; i++)
		keeps = rule->saved[i].number != rule->return_register;
	return keeps;
}

uint64_t unwinder_linked_caller(struct unwinder *unwinder, const struct sample_tail *sample, uint32_t leaf)
{
	const struct arch *arch = unwinder->rules.arch;
	if (!arch || arch->link_register == NO_REGISTER || sample->user_regs.abi != PERF_SAMPLE_REGS_ABI_64)
		return 0;
	struct unwind_state state;
	load_registers(arch, sample, &state);
	const struct rule *rule = rule_book_find(&unwinder->rules, leaf);
	if (!keeps_return_address_in_register(rule) || !unwind_state_has(&state, rule->return_register))
		return 0;
	return state.registers[rule->return_register] & arch->code_address_mask;
}
