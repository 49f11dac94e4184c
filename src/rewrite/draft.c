#include "rewrite/draft.h"

#include "perfdata/encode.h"

static void put_bytes(struct text *out, const uint8_t *from, const uint8_t *to)
{
	text_add(out, from, (size_t)(to - from));
}

static void put_stack(struct text *out, struct cursor stack)
{
	size_t size = cursor_left(&stack);
	put_u64(out, ALIGN_UP(size, 8));
	text_add(out, stack.pos, size);
	text_add_repeated(out, 0, ALIGN_UP(size, 8) - size);
	put_u64(out, size);
}

static void put_registers(struct text *out, struct sample_regs registers, uint64_t kept)
{
	put_u64(out, registers.abi);
	for (uint64_t rest = registers.mask; rest; rest &= rest - 1) {
		uint64_t value = cursor_u64(&registers.values);
		if (rest & -rest & kept)
			put_u64(out, value);
	}
}

static bool put_sample(const struct sample_code *code, const struct draft *draft, uint16_t misc)
{
	struct text *out = draft->out;
	uint64_t type = draft->attr->sample_type;
	size_t start = record_begin(out, PERF_RECORD_SAMPLE, misc);
	sample_encode_head(out, type, &draft->head);
	if (type & PERF_SAMPLE_CALLCHAIN)
		sample_code_put_addresses(out, code);
	put_bytes(out, code->rest.pos, draft->left_out.pos);
	if (draft->registers)
		put_registers(out, *draft->registers, draft->attr->sample_regs_user);
	if (cursor_left(&draft->stack))
		put_stack(out, draft->stack);
	put_bytes(out, draft->left_out.end, code->rest.end);
	put_bytes(out, code->after.pos, code->after.end);
	if (type & SAMPLE_BUILD_ID_OFFSET)
		sample_code_put_ip(out, code);
	if (type & SAMPLE_CALLCHAIN_BUILD_ID_OFFSET)
		sample_code_put_chain(out, code);
	return record_end(out, start);
}

/* Drops outer frames of a chain that does not fit its record. Returns false if there are none. */
static bool shorten(struct sample_code *code, bool with_ids)
{
	size_t entry_size = with_ids ? CODE_ENTRY_SIZE : sizeof(uint64_t);
	size_t kept_end = code->defers_chain ? 2 : 0, count = code->chain.len - kept_end;
	if (!count)
		return false;
	size_t kept = MIN(count - MAX(count / 64, 1), UINT16_MAX / entry_size);
	memmove(code->chain.items + kept, code->chain.items + count, kept_end * sizeof(struct code));
	code->chain.len = kept + kept_end;
	return true;
}

/* The largest copies of a stack fill their record. Returns whether bytes that the kernel filled were lost. */
static bool shorten_stack(const struct sample_code *code, const struct event_attr *attr, struct draft *draft)
{
	struct sample_tail tail;
	if (!(draft->attr->sample_type & PERF_SAMPLE_STACK_USER) ||
	    !sample_decode_tail(attr, draft->head.rest, &tail) || !cursor_left(&tail.stack))
		return false;
	size_t room = (size_t)(tail.user_state.end - tail.stack.pos) - sizeof(uint64_t);
	size_t needed = (code->chain.len + 2) * CODE_ENTRY_SIZE, filled = cursor_left(&tail.stack);
	if (room <= needed)
		return false;
	draft->left_out = cursor_over(tail.stack.pos - sizeof(uint64_t), room + 2 * sizeof(uint64_t), false);
	draft->stack = cursor_split(&tail.stack, MIN(filled, room - needed), 1);
	return cursor_left(&draft->stack) < filled;
}

enum conversion draft_put_sample(struct converter *converter, const struct paired_sample *sample,
				 struct draft *draft)
{
	struct sample_code *code = &converter->code;
	uint16_t misc = misc_with_stack_end(sample->record->misc,
					    converter->options->is_live ? draft->end : STACK_UNJUDGED);
	if (LIKELY(put_sample(code, draft, misc)))
		return CONVERTED;
	bool has_lost = shorten_stack(code, &sample->event->attr, draft);
	if (stack_end_of_misc(misc) != STACK_UNJUDGED)
		misc = misc_with_stack_end(misc, draft->end = STACK_TOO_LONG);
	for (; !put_sample(code, draft, misc); has_lost = true)
		if (draft->out->failed ||
		    !shorten(code, draft->attr->sample_type & SAMPLE_CALLCHAIN_BUILD_ID_OFFSET))
			return TOO_LONG;
	converter->health->shortened += has_lost && draft->end != STACK_TOO_LONG;
	return CONVERTED;
}

static bool put_deferred(const struct sample_code *code, const struct draft *draft, uint16_t misc,
			 bool with_ids)
{
	misc = (uint16_t)(with_ids ? misc | PERF_RECORD_MISC_MMAP_BUILD_ID
				   : misc & ~PERF_RECORD_MISC_MMAP_BUILD_ID);
	size_t start = record_begin(draft->out, RECORD_CALLCHAIN_DEFERRED, misc);
	put_u64(draft->out, code->cookie);
	if (with_ids)
		sample_code_put_chain(draft->out, code);
	else
		sample_code_put_addresses(draft->out, code);
	sample_encode_trailer(draft->out, draft->attr, &draft->head);
	return record_end(draft->out, start);
}

enum conversion draft_put_deferred(struct converter *converter, const struct draft *draft, uint16_t misc,
				   bool with_ids)
{
	for (bool is_whole = true; !put_deferred(&converter->code, draft, misc, with_ids); is_whole = false) {
		if (draft->out->failed || !shorten(&converter->code, with_ids))
			return TOO_LONG;
		converter->health->shortened += is_whole;
	}
	return CONVERTED;
}
