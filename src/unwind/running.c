#include "unwind/running.h"

#include "kernel/event_clock.h"
#include "unwind/stack_end.h"

enum {
	CHECK_INTERVAL_NS = 2000000,
};

static size_t peek(const struct running_thread *thread, const uint64_t *addresses, size_t count,
		   uint64_t *words)
{
	const struct kernel *kernel = thread->kernel;
	int got = kernel->peek ? kernel->peek(kernel, thread->history->tid, addresses, count,
					      thread->arch->word_size, words)
			       : 0;
	return got > 0 ? (size_t)got : 0;
}

void running_thread_fill_gaps(const struct running_thread *thread, uint64_t from, uint64_t to)
{
	/* The samples that were taken before the first look end at the same place. */
	if (thread->history->filled_gap == from)
		return;
	thread->history->filled_gap = from;
	uint64_t pages[MAX_PEEKS], words[MAX_PEEKS];
	size_t count = 0;
	for (uint64_t at = ALIGN_UP(from, SMALLEST_PAGE); at < to && count < MAX_PEEKS; at += SMALLEST_PAGE)
		pages[count++] = at;
	peek(thread, pages, count, words);
}

/* Another way down would have to enter or leave a recursion, so its inner levels tell nothing more. */
static bool is_telling(const struct call *calls, size_t index, size_t count)
{
	const struct call *call = &calls[index];
	return !call->is_interrupted &&
	       (!index || index + 1 == count || call[-1].pc != call->pc || call[1].pc != call->pc);
}

void running_thread_check_calls(const struct running_thread *thread, size_t count, uint64_t time)
{
	struct stack_history *history = thread->history;
	/* With a link register, the place of a return address is not known from the stack pointer alone. */
	if (thread->arch->link_register != NO_REGISTER || history->returned.time ||
	    time - history->checked_time < CHECK_INTERVAL_NS)
		return;
	history->checked_time = time;
	count = MIN(count, history->open.len);
	const struct call *calls[MAX_PEEKS];
	uint64_t slots[MAX_PEEKS], words[MAX_PEEKS];
	size_t chosen = 0;
	for (size_t i = 0; i < count && chosen < MAX_PEEKS; i++) {
		if (is_telling(history->open.items, i, count)) {
			calls[chosen] = &history->open.items[i];
			slots[chosen++] = history->open.items[i].sp - thread->arch->word_size;
		}
	}
	size_t got = peek(thread, slots, chosen, words), same = 0;
	while (same < got && same < chosen && words[same] == calls[same]->pc)
		same++;
	struct event_moment now;
	if (same < MIN(got, chosen) && event_clock_read(thread->kernel, thread->attr, &now))
		history->returned = (struct call_return){ calls[same]->sp, calls[same]->pc, now.time };
}
