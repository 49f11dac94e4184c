#include "unwind/walk.h"

#include "unwind/python.h"
#include "unwind/red_zone.h"
#include "unwind/register_marks.h"
#include "unwind/signal_frame.h"
#include "unwind/step.h"

enum {
	/* The kernel shortens a larger copy to fit its record. */
	LARGEST_SURE_COPY = 60 * 1024,
};

/* `state` holds the frame's registers, or is NULL. */
static ALWAYS_INLINE const struct rule *rule_of(struct walk *walk, uint32_t frame,
						const struct unwind_state *state)
{
	static const struct rule signal_rule = { .kind = RULE_SIGNAL, .is_signal_frame = true };
	const struct arch *arch = walk->rules->arch;
	const struct rule *rule = rule_book_find(walk->rules, frame);
	/* Older kernels gave the trampoline CFI, which described only the frame record. */
	if (UNLIKELY(rule->kind == RULE_NONE || rule->is_signal_frame) && state &&
	    arch->machine == EM_AARCH64 && arm64_is_at_signal_frame(arch, state))
		return &signal_rule;
	return rule;
}

/* Adds a caller's frame and returns its rule, or NULL if the address is not in code. */
static ALWAYS_INLINE const struct rule *add_caller(struct walk *walk, uint64_t pc, bool made_call,
						   const struct unwind_state *state)
{
	struct machine *machine = walk->machine;
	uint64_t address = (pc & walk->rules->arch->code_address_mask) - made_call;
	const struct mapping *mapping =
		machine_find(machine, walk->request->process, PERF_RECORD_MISC_USER, address);
	if (UNLIKELY(!mapping || !mapping->is_code))
		return NULL;
	struct chain_link link = {
		address, catalog_add_frame(machine->catalog, mapping->module, address + mapping->bias, false),
		made_call
	};
	const struct rule *rule = rule_of(walk, link.frame, state);
	if (UNLIKELY(rule->kind == RULE_NONE) && state && mapping->module->key.kind == MODULE_JIT)
		rule = python_trampoline_rule(walk->rules->arch, machine, walk->request->process, state,
					      vec_last(walk->chain)->frame)
			       ?: rule;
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
	const struct arch *arch = walk->rules->arch;
	struct cursor chain = walk->request->kernel_chain;
	cursor_u64(&chain); /* the interrupted address */
	for (uint64_t at = walk->first_frame_pointer, next, returns; at != record && cursor_left(&chain);
	     at = next) {
		uint64_t reported = cursor_u64(&chain);
		if (!unwind_state_load(&walk->state, at, &next) ||
		    (unwind_state_load(&walk->state, at + arch->word_size, &returns) &&
		     (returns ^ reported) & arch->code_address_mask))
			cursor_fail(&chain);
	}
	return chain;
}

/* It makes a call, but has neither a frame nor touched the frame pointer. */
static bool is_stub(const struct rule *rule)
{
	return rule->is_plain && !rule->saves_frame_pointer && rule->cfa_offset == sizeof(uint64_t);
}

/*
 * The kernel's chain skips the caller of a stub, and goes on with the call of that caller. If that call is a
 * direct one, it tells the function, whose start then stands for the place in it.
 */
static const struct rule *add_stub_callers(struct walk *walk, uint64_t returns)
{
	struct chain *chain = walk->chain;
	size_t known = chain->len;
	int32_t reach;
	bool is_direct = known + 2 <= walk->limit && add_caller(walk, returns, true, NULL) &&
			 rule_book_read_call(walk->rules, vec_last(chain)->frame, &reach);
	chain->len = known;
	return is_direct && add_caller(walk, returns + (uint64_t)(int64_t)reach, false, NULL)
		       ? add_caller(walk, returns, true, NULL)
		       : NULL;
}

/*
 * Each step is sound only if CFI says that the frame it leaves keeps a frame record. Before Go 1.21 the write
 * barrier is called through stubs.
 */
static enum stack_end follow_kernel_chain(struct walk *walk, const struct rule *rule, uint64_t record)
{
	struct cursor chain = kernel_chain_from(walk, record);
	bool is_go = rule->switches_stacks;
	while (rule && (rule->has_frame_record || (is_go && is_stub(rule))) && cursor_left(&chain) &&
	       walk->chain->len < walk->limit) {
		uint64_t returns = cursor_u64(&chain);
		rule = rule->has_frame_record ? add_caller(walk, returns, true, NULL)
					      : add_stub_callers(walk, returns);
	}
	return rule && rule->kind == RULE_OUTERMOST ? STACK_WHOLE : STACK_CUT;
}

static void note_call(struct walk *walk, bool is_interrupted)
{
	const struct arch *arch = walk->rules->arch;
	const struct unwind_state *state = &walk->state;
	struct register_marks marks = register_marks_of(arch, state);
	walk->calls->items[walk->calls->len++] =
		(struct call){ state->registers[arch->stack_pointer], state->pc,
			       register_marks_digest(&marks), vec_last(walk->chain)->frame, is_interrupted };
}

/*
 * Goes on with so many of the open calls, from the chain's entry at `first` on. They must agree with those
 * that the kernel's chain has put there, and their code must still be mapped. Else nothing changes.
 */
static bool add_open_calls(struct walk *walk, size_t count, size_t first)
{
	struct chain *chain = walk->chain;
	size_t known = chain->len;
	bool agrees = known - first <= count;
	for (size_t at = first; agrees && count && at < walk->limit; at++) {
		const struct call *call = &walk->history->open.items[--count];
		agrees = (at < known || add_caller(walk, call->pc, !call->is_interrupted, NULL)) &&
			 chain->items[at].frame == call->frame;
	}
	chain->len = agrees ? chain->len : known;
	return agrees;
}

/* The frame at which the copy ran out. */
struct edge {
	const struct rule *rule;
	uint64_t frame_pointer;
	uint64_t caller_sp; /* 0 if it is not known */
};

/* /proc does not tell the frame pointer of a thread that sleeps, but a frame's size does. */
static void guess_frame_pointer(struct walk *walk, const struct rule *rule)
{
	const struct arch *arch = walk->rules->arch;
	int32_t size;
	if (rule->kind != RULE_SIMPLE || rule->cfa_register != arch->frame_pointer ||
	    !rule_book_read_frame_size(walk->rules, vec_last(walk->chain)->frame, &size))
		return;
	if (!walk->sure_frames) {
		walk->sure_frames = walk->chain->len;
		walk->sure_calls = walk->calls->len;
	}
	unwind_state_set(&walk->state, arch->frame_pointer,
			 walk->state.registers[arch->stack_pointer] + (uint64_t)size);
}

static enum stack_end walk_copy(struct walk *walk, const struct rule *rule, struct edge *edge)
{
	const struct arch *arch = walk->rules->arch;
	struct unwind_state *state = &walk->state;
	uint32_t link = arch_link_bit(arch);
	for (bool sp_is_exact = true;;) {
		if (LIKELY(rule->is_plain && sp_is_exact))
			rule = walk_plain_frames(walk, rule);
		if (rule->kind == RULE_OUTERMOST)
			break;
		if (UNLIKELY(walk->chain->len >= walk->limit))
			return STACK_TOO_LONG;
		if (UNLIKELY(!unwind_state_get(state, arch->frame_pointer)))
			guess_frame_pointer(walk, rule);
		uint64_t sp = state->registers[arch->stack_pointer], pc = state->pc;
		uint64_t fp = unwind_state_get(state, arch->frame_pointer);
		if (UNLIKELY(!sp_is_exact) && !step_find_stack_pointer(arch, rule, state))
			return STACK_STUCK;
		if (UNLIKELY(!step(arch, rule, state))) {
			*edge = (struct edge){ rule, fp, step_caller_sp(arch, rule, state) };
			walk->has_switched |= rule->switches_stacks;
			return state->ran_out || rule->switches_stacks ? STACK_CUT : STACK_STUCK;
		}
		if (UNLIKELY(!state->pc))
			break;
		uint64_t caller_sp = state->registers[arch->stack_pointer];
		bool is_interrupted = rule->is_signal_frame;
		if (UNLIKELY(caller_sp <= sp) && !is_interrupted && (caller_sp < sp || state->pc == pc))
			return STACK_STUCK;
		if (UNLIKELY(is_interrupted) && caller_sp - sp > MAX_STACK_COPY)
			walk->has_switched = true;
		sp_is_exact = !link || rule->kind != RULE_NONE;
		if (!is_interrupted)
			state->known &= ~link; /* the call has overwritten what the caller had there */
		rule = add_caller(walk, state->pc, !is_interrupted, state);
		if (UNLIKELY(!rule))
			return STACK_STUCK;
		if (walk->history)
			note_call(walk, is_interrupted);
	}
	return STACK_WHOLE;
}

static bool copy_stops_at_gap(const struct walk *walk)
{
	const struct event_attr *attr = walk->request->attr;
	size_t size = cursor_left(&walk->state.stack);
	return attr && size && size < MIN(attr->sample_stack_user, LARGEST_SURE_COPY) &&
	       stack_copy_may_meet_gap(walk->state.stack_start + size);
}

static enum stack_end walk_beyond_copy(struct walk *walk, const struct edge *edge)
{
	size_t first = walk->chain->len;
	walk->met_gap = !walk->has_switched && copy_stops_at_gap(walk);
	enum stack_end end = follow_kernel_chain(walk, edge->rule, edge->frame_pointer);
	/* The same call on one stack may stand for any number of others. */
	size_t count =
		walk->history && walk->calls->len && !edge->rule->switches_stacks
			? stack_history_callers_of(walk->history, vec_last(walk->calls), edge->caller_sp)
			: 0;
	if (count && add_open_calls(walk, count, first)) {
		walk->outer_calls = count;
		if (end != STACK_WHOLE)
			return first + count > walk->limit ? STACK_TOO_LONG : STACK_JOINED;
	}
	return end;
}

/* A stack that is cut or stuck may have a more exact cause. */
static enum stack_end blame(const struct walk *walk, enum stack_end end)
{
	if (!cursor_left(&walk->state.stack))
		return STACK_UNREAD;
	return walk->has_switched ? STACK_SWITCHED : walk->met_gap ? STACK_GAP : end;
}

/* Room for a rule that holds for one sample only. */
struct passing_rule {
	struct cfi_row row;
	struct rule rule;
};

static const struct rule *innermost_rule(struct walk *walk, uint32_t frame, struct passing_rule *room)
{
	const struct arch *arch = walk->rules->arch;
	struct process *process = walk->request->process;
	const struct rule *rule = rule_of(walk, frame, &walk->state);
	if (UNLIKELY(rule->kind == RULE_NONE))
		return python_innermost_rule(arch, walk->machine, process, &walk->state, frame) ?: rule;
	if (LIKELY(rule->kind != RULE_GENERAL) || arch->machine != EM_X86_64 ||
	    !red_zone_avoid(rule->row, walk->machine, process, &walk->state, &room->row))
		return rule;
	room->rule = (struct rule){ &room->row, .kind = RULE_GENERAL };
	return &room->rule;
}

enum stack_end walk_callers(struct walk *walk, uint32_t frame)
{
	walk->first_frame_pointer = unwind_state_get(&walk->state, walk->rules->arch->frame_pointer);
	if (walk->history)
		stack_history_advance(walk->history, walk->request->time);
	struct edge edge = { 0 };
	struct passing_rule room;
	enum stack_end in_copy = walk_copy(walk, innermost_rule(walk, frame, &room), &edge);
	/* Only a way to the thread's first function proves a guess. */
	if (UNLIKELY(walk->sure_frames) && in_copy != STACK_WHOLE && in_copy != STACK_TOO_LONG) {
		walk->chain->len = walk->sure_frames;
		walk->calls->len = walk->sure_calls;
		in_copy = STACK_STUCK;
	}
	enum stack_end end = in_copy == STACK_CUT ? walk_beyond_copy(walk, &edge) : in_copy;
	if (walk->history && (in_copy == STACK_WHOLE || walk->outer_calls))
		stack_history_add_whole(walk->history, walk->calls, walk->outer_calls);
	else if (walk->history)
		stack_history_add_part(walk->history, walk->calls, walk->state.stack_start);
	return end == STACK_CUT || end == STACK_STUCK ? blame(walk, end) : end;
}
