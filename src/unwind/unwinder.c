#include "unwind/unwinder.h"

#include "unwind/running.h"
#include "unwind/step.h"
#include "unwind/walk.h"

struct unwinder {
	struct machine *machine;
	struct rule_book wide, narrow; /* for 64-bit and 32-bit processes; either may lack an arch */
	struct stack_memory memory;
	struct calls calls;
	struct known_callers known;
	const struct kernel *kernel; /* NULL unless the threads are running */
	struct stack_tops *tops;     /* may be NULL */
};

struct unwinder *unwinder_new(struct machine *machine, uint16_t elf_machine,
			      const struct binary_search *search)
{
	struct unwinder *unwinder = calloc(1, sizeof(*unwinder));
	if (!unwinder)
		return NULL;
	unwinder->machine = machine;
	unwinder->wide = (struct rule_book){ arch_under(elf_machine, 8), machine->catalog, *search };
	unwinder->narrow = (struct rule_book){ arch_under(elf_machine, 4), machine->catalog, *search };
	return unwinder;
}

void unwinder_free(struct unwinder *unwinder)
{
	if (!unwinder)
		return;
	rule_book_release(&unwinder->wide);
	rule_book_release(&unwinder->narrow);
	stack_memory_release(&unwinder->memory);
	vec_release(&unwinder->calls);
	free(unwinder);
}

void unwinder_use_embedded(struct unwinder *unwinder, const struct embedded *embedded)
{
	unwinder->wide.embedded = unwinder->narrow.embedded = embedded;
}

void unwinder_use_supplier(struct unwinder *unwinder, struct binary_supplier supplier)
{
	unwinder->wide.supplier = unwinder->narrow.supplier = supplier;
}

void unwinder_use_kernel(struct unwinder *unwinder, const struct kernel *kernel, struct stack_tops *tops)
{
	unwinder->kernel = kernel;
	unwinder->tops = tops;
}

void unwinder_forget_frames(struct unwinder *unwinder)
{
	memset(&unwinder->known, 0, sizeof(unwinder->known));
	rule_book_forget_frames(&unwinder->wide);
	rule_book_forget_frames(&unwinder->narrow);
	stack_memory_release(&unwinder->memory);
}

void unwinder_close_binaries(struct unwinder *unwinder, const struct idmap *spared)
{
	memset(&unwinder->known, 0, sizeof(unwinder->known));
	rule_book_close_binaries(&unwinder->wide, spared);
	rule_book_close_binaries(&unwinder->narrow, spared);
}

static void forget_thread(struct unwinder *unwinder, int32_t tid)
{
	stack_memory_forget(&unwinder->memory, tid);
	if (unwinder->tops)
		stack_tops_forget(unwinder->tops, tid);
}

void unwinder_note(struct unwinder *unwinder, const struct record *record)
{
	struct task_record task;
	struct comm_record comm;
	if ((record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT) &&
	    task_decode(record, &task))
		forget_thread(unwinder, task.tid);
	else if (record->type == PERF_RECORD_COMM && comm_decode(record, &comm) && comm.is_exec)
		forget_thread(unwinder, comm.tid);
}

static void look_at_thread(const struct unwinder *unwinder, const struct walk *walk, enum stack_end end)
{
	const struct unwind_request *request = walk->request;
	struct running_thread thread = { unwinder->kernel, request->attr, walk->rules->arch, walk->history };
	uint64_t start = walk->state.stack_start;
	if (walk->met_gap)
		running_thread_fill_gaps(&thread, start + cursor_left(&walk->state.stack),
					 start + request->attr->sample_stack_user);
	if (end == STACK_JOINED)
		running_thread_check_calls(&thread, walk->outer_calls, request->time);
}

static void tell_top(struct stack_tops *tops, const struct walk *walk)
{
	int32_t tid = walk->history->tid;
	if (walk->state.ran_out)
		stack_tops_note_cut(tops, tid, walk->state.stack_start + cursor_left(&walk->state.stack));
	const struct call *first = walk->calls->len ? vec_last(walk->calls) : NULL;
	if (!first || rule_book_find(walk->rules, first->frame)->kind != RULE_OUTERMOST)
		return;
	const struct rule *callee = rule_book_find(walk->rules, vec_last(walk->chain)[-1].frame);
	if (callee->is_plain && callee->highest - callee->return_offset + 8 <= KEPT_FROM_TOP)
		stack_tops_note(tops, tid,
				(struct stack_top){ first->sp + (uint64_t)callee->return_offset, first->pc });
}

enum stack_end unwinder_unwind(struct unwinder *unwinder, const struct unwind_request *request,
			       struct chain *chain)
{
	const struct sample_regs *regs = &request->sample->user_regs;
	if (!regs->abi || !request->max_frames)
		return STACK_WHOLE; /* a kernel thread has no user stack */
	struct machine *machine = unwinder->machine;
	struct rule_book *book = regs->abi & PERF_SAMPLE_REGS_ABI_32 ? &unwinder->narrow : &unwinder->wide;
	const struct arch *arch = book->arch ? book->arch : unwinder->wide.arch;
	size_t room = MIN(request->max_frames, MAX_UNWOUND_FRAMES);
	struct walk walk = {
		machine, book, request, chain, chain->len + room, .calls = &unwinder->calls, &unwinder->known
	};
	if (!arch)
		return STACK_FOREIGN;
	if (!step_begin(arch, request->sample, &walk.state))
		return STACK_STUCK;
	if (request->joins_for > 0 && vec_reserve(walk.calls, room))
		walk.history = stack_memory_find(&unwinder->memory, request->joins_for);
	walk.calls->len = 0;
	if (!vec_reserve(chain, walk.limit)) {
		machine->catalog->failed = true;
		return STACK_STUCK;
	}
	uint32_t frame =
		machine_frame(machine, request->process, PERF_RECORD_MISC_USER, walk.state.pc, false);
	chain->items[chain->len++] = (struct chain_link){ walk.state.pc, frame };
	if (!book->arch)
		return STACK_FOREIGN;
	enum stack_end end = walk.state.stack_start ? walk_callers(&walk, frame) : STACK_STUCK;
	if (UNLIKELY(end != STACK_WHOLE) && unwinder->kernel && walk.history)
		look_at_thread(unwinder, &walk, end);
	if (unwinder->tops && walk.history)
		tell_top(unwinder->tops, &walk);
	/* A user's limit cuts nothing that was wanted. */
	return end == STACK_TOO_LONG && request->max_frames <= MAX_UNWOUND_FRAMES ? STACK_WHOLE : end;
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
	const struct arch *arch = unwinder->wide.arch;
	if (!arch || arch->link_register == NO_REGISTER || sample->user_regs.abi != PERF_SAMPLE_REGS_ABI_64)
		return 0;
	struct unwind_state state;
	step_begin(arch, sample, &state);
	const struct rule *rule = rule_book_find(&unwinder->wide, leaf);
	if (!keeps_return_address_in_register(rule) || !unwind_state_has(&state, rule->return_register))
		return 0;
	return state.registers[rule->return_register] & arch->code_address_mask;
}
