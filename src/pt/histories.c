#include "pt/histories.h"

enum {
	MAX_CALLS = UINT16_MAX,
	MAX_SKIPPED_CALLS = 1024, /* by one return, as after longjmp */
};

struct thread_history *histories_of(struct histories *histories, int32_t machine_pid, int32_t tid,
				    int32_t cpu)
{
	uint64_t key = process_key(machine_pid, tid ? tid : -2 - MAX(cpu, 0));
	uint32_t found = idmap_get(&histories->by_thread, key);
	if (found)
		return histories->all.items[found - 1];
	AUTO(heap_drop) struct thread_history *history = calloc(1, sizeof(*history));
	if (!history || !vec_reserve(&histories->all, histories->all.len + 1) ||
	    !idmap_put(&histories->by_thread, key, (uint32_t)histories->all.len + 1)) {
		histories->failed = true;
		return &histories->spare;
	}
	return histories->all.items[histories->all.len++] = MOVE(history);
}

static void thread_history_clear(struct thread_history *history)
{
	vec_release(&history->calls);
	vec_release(&history->branches);
	history->oldest = 0;
}

void thread_history_resume(const struct histories *histories, struct thread_history *history,
			   const uint64_t *latest_gap)
{
	if (*latest_gap > history->gaps || (history->latest_gap && *history->latest_gap > history->gaps))
		thread_history_clear(history);
	history->gaps = histories->gaps;
	history->latest_gap = latest_gap;
}

void histories_release(struct histories *histories)
{
	vec_each(history, &histories->all) {
		thread_history_clear(*history);
		free(*history);
	}
	thread_history_clear(&histories->spare);
	vec_release(&histories->all);
	idmap_release(&histories->by_thread);
}

static bool push(struct thread_history *history, struct open_call call)
{
	if (UNLIKELY(history->calls.len == MAX_CALLS)) {
		history->calls.len /= 2;
		memmove(history->calls.items, history->calls.items + MAX_CALLS - history->calls.len,
			history->calls.len * sizeof(call));
	}
	return vec_push(&history->calls, call);
}

/* A return to an address that no call has left changes nothing. */
static void return_to(struct thread_history *history, uint64_t address)
{
	for (size_t i = history->calls.len; i-- && history->calls.len - i <= MAX_SKIPPED_CALLS;) {
		if (history->calls.items[i].return_address == address) {
			history->calls.len = i;
			return;
		}
	}
}

static bool follow_calls(struct thread_history *history, const struct passage *branch, unsigned size)
{
	if (branch->flags & FLOW_CALL)
		return !branch->to || branch->to == branch->from + size ||
		       push(history,
			    (struct open_call){ branch->from + size, branch->flags & FLOW_TRACE_END });
	if (branch->flags & (FLOW_RETURN | FLOW_TRACE_BEGIN))
		return_to(history, branch->to);
	while (branch->flags & FLOW_TRACE_BEGIN && history->calls.len &&
	       vec_last(&history->calls)->left_trace)
		history->calls.len--;
	return true;
}

void thread_history_add(struct histories *histories, struct thread_history *history,
			const struct passage *branch, unsigned size)
{
	if (histories->keeps_calls)
		histories->failed |= !follow_calls(history, branch, size);
	if (history->branches.len < histories->branch_depth) {
		histories->failed |= !vec_push(&history->branches, *branch);
	} else if (history->branches.len) {
		history->branches.items[history->oldest++] = *branch;
		history->oldest = history->oldest == history->branches.len ? 0 : history->oldest;
	}
}

const struct passage *thread_history_branch(const struct thread_history *history, size_t age)
{
	size_t count = history->branches.len;
	return &history->branches.items[(history->oldest + count - 1 - age) % count];
}
