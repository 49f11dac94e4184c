#include "perfdata/waiting.h"

enum waiting waiting_of(const struct event_attr *attr, const char *name)
{
	if (attr->type != PERF_TYPE_SOFTWARE || attr->config != PERF_COUNT_SW_BPF_OUTPUT)
		return WAITING_NONE;
	if (!strcmp(name, BLOCKED_EVENT))
		return WAITING_BLOCKED;
	return strcmp(name, PREEMPTED_EVENT) ? WAITING_NONE : WAITING_PREEMPTED;
}

uint64_t chain_user_address(struct cursor chain)
{
	while (cursor_left(&chain))
		if (cursor_u64(&chain) == PERF_CONTEXT_USER)
			return cursor_u64(&chain);
	return 0;
}

bool waiting_unpack(const struct event_attr *attr, struct sample_head *head)
{
	struct sample_tail tail;
	if (!sample_decode_tail(attr, head->rest, &tail))
		return false;
	head->pid = (int32_t)cursor_u32(&tail.raw);
	head->tid = (int32_t)cursor_u32(&tail.raw);
	head->period = cursor_u64(&tail.raw);
	uint64_t entries = cursor_u64(&tail.raw);
	head->chain = cursor_split(&tail.raw, entries, sizeof(uint64_t));
	head->ip = chain_user_address(head->chain);
	return !tail.raw.failed;
}
