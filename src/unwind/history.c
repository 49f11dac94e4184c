#include "unwind/history.h"

enum {
	MAX_KNOWN_CALLS = 60000, /* of one thread */
	SEVERAL_CALLERS = 2,	 /* in place of a caller's digest, which is odd */
};

#define MAX_MEMORY_SIZE MIB(64)

static void history_clear(struct stack_history *history)
{
	vec_release(&history->open);
	idmap_release(&history->caller_by_call);
}

static void unlink_history(struct stack_memory *memory, struct stack_history **place)
{
	struct stack_history *history = *place;
	*place = history->next;
	memory->size -= history->size;
	history_clear(history);
	free(history);
}

void stack_memory_release(struct stack_memory *memory)
{
	for (size_t i = 0; i < ARRAY_LEN(memory->buckets); i++)
		while (memory->buckets[i])
			unlink_history(memory, &memory->buckets[i]);
}

static struct stack_history **place_of(struct stack_memory *memory, int32_t tid)
{
	struct stack_history **place = &memory->buckets[(uint32_t)tid % ARRAY_LEN(memory->buckets)];
	while (*place && (*place)->tid != tid)
		place = &(*place)->next;
	return place;
}

void stack_memory_forget(struct stack_memory *memory, int32_t tid)
{
	struct stack_history **place = place_of(memory, tid);
	if (*place)
		unlink_history(memory, place);
}

struct stack_history *stack_memory_find(struct stack_memory *memory, int32_t tid)
{
	if (UNLIKELY(memory->size > MAX_MEMORY_SIZE))
		stack_memory_release(memory);
	struct stack_history **place = place_of(memory, tid);
	if (UNLIKELY(!*place) && (*place = malloc(sizeof(**place))))
		**place = (struct stack_history){ memory, .tid = tid };
	return *place;
}

static bool is_same_place(const struct call *a, const struct call *b)
{
	return a->sp == b->sp && a->pc == b->pc && a->frame == b->frame;
}

/* A bit for each byte in which the two digests differ. */
static uint8_t differences(const struct call *a, const struct call *b)
{
	uint8_t bits = 0;
	for (uint64_t rest = a->registers ^ b->registers, bit = 1; rest; rest >>= 8, bit <<= 1)
		bits |= rest & 0xff ? (uint8_t)bit : 0;
	return bits;
}

/* How many of the open calls are left when those below an address are taken away. */
static size_t count_from(const struct stack_history *history, uint64_t sp)
{
	size_t count = history->open.len;
	while (count && history->open.items[count - 1].sp < sp)
		count--;
	return count;
}

void stack_history_advance(struct stack_history *history, uint64_t time)
{
	struct call_return *returned = &history->returned;
	if (LIKELY(!returned->time) || time < returned->time)
		return;
	size_t count = count_from(history, returned->sp);
	const struct call *call = count ? &history->open.items[count - 1] : NULL;
	if (call && call->sp == returned->sp && call->pc == returned->pc)
		history->open.len = count - 1;
	returned->time = 0;
}

size_t stack_history_callers_of(const struct stack_history *history, const struct call *call,
				uint64_t caller_sp)
{
	size_t count = count_from(history, call->sp);
	if (count < 2)
		return 0;
	const struct call *open = &history->open.items[count - 1];
	bool is_that = is_same_place(open, call) && !(differences(open, call) & ~open->varying) &&
		       (!caller_sp || caller_sp == open[-1].sp);
	return is_that && !open->is_ambiguous ? count - 1 : 0;
}

static uint64_t digest(const struct call *call)
{
	return hash_word(hash_word(call->sp) + call->pc) + call->frame;
}

/* Returns false if the call has had another caller, or if there is no memory to tell. */
static bool note_caller(struct stack_history *history, const struct call *call, const struct call *caller)
{
	uint64_t key = digest(call);
	uint32_t known = idmap_get(&history->caller_by_call, key), now = (uint32_t)digest(caller) | 1;
	if (known == now || known == SEVERAL_CALLERS)
		return known == now;
	return idmap_put(&history->caller_by_call, key, known ? SEVERAL_CALLERS : now) && !known;
}

/* Keeps what guards against a wrong join: which calls are ambiguous, and the callers of the open ones. */
static void prune(struct stack_history *history)
{
	AUTO(idmap_release) struct idmap old = history->caller_by_call;
	struct idmap *kept = &history->caller_by_call;
	*kept = (struct idmap){ 0 };
	for (size_t i = 0; i <= old.mask && kept->count < MAX_KNOWN_CALLS / 2; i++)
		if (old.slots[i].id == SEVERAL_CALLERS && !idmap_put(kept, old.slots[i].key, SEVERAL_CALLERS))
			history->open.len = 0;
	for (size_t i = 1; i < history->open.len; i++)
		note_caller(history, &history->open.items[i], &history->open.items[i - 1]);
}

static void settle(struct stack_history *history)
{
	if (UNLIKELY(history->caller_by_call.count > MAX_KNOWN_CALLS))
		prune(history);
	size_t size = sizeof(*history) + history->open.cap * sizeof(struct call) +
		      history->caller_by_call.mask * sizeof(struct idmap_slot);
	history->owner->size += size - history->size;
	history->size = size;
}

void stack_history_add_whole(struct stack_history *history, const struct calls *seen, size_t outer)
{
	struct calls *open = &history->open;
	size_t left = seen->len, at = outer;
	for (; left && at < open->len && is_same_place(&open->items[at], &seen->items[left - 1]); at++) {
		const struct call *call = &seen->items[--left];
		open->items[at].varying |= differences(&open->items[at], call);
		open->items[at].registers = call->registers;
	}
	open->len = at;
	if (!vec_reserve(open, at + left))
		left = 0;
	for (size_t i = 0; i < left; i++)
		idmap_prefetch(&history->caller_by_call, digest(&seen->items[i]));
	while (left) {
		struct call *call = &open->items[open->len++];
		*call = seen->items[--left];
		if (call == open->items)
			continue;
		call->is_ambiguous = !note_caller(history, call, call - 1) || call[-1].is_ambiguous;
		/* The levels of a recursion use their registers alike. */
		call->varying = call[-1].pc == call->pc ? call[-1].varying : 0;
	}
	settle(history);
}

void stack_history_add_part(struct stack_history *history, const struct calls *seen, uint64_t sp)
{
	for (size_t i = 0; i < seen->len; i++) {
		sp = MAX(sp, seen->items[i].sp);
		if (i)
			note_caller(history, &seen->items[i - 1], &seen->items[i]);
	}
	history->open.len = sp == UINT64_MAX ? 0 : count_from(history, sp + 1);
	settle(history);
}
