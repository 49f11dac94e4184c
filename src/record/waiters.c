#include "record/waiters.h"

#define SWEEP_NS (5 * NS_PER_SECOND)

struct waiter *waiters_add(struct waiters *waiters, int32_t tid)
{
	uint32_t id = idmap_get(&waiters->by_tid, (uint32_t)tid);
	if (id)
		return &waiters->items[id - 1];
	bool has_room = vec_push(waiters, (struct waiter){ tid, .cpu = -1 }) &&
			idmap_put(&waiters->by_tid, (uint32_t)tid, (uint32_t)waiters->len);
	return has_room ? vec_last(waiters) : NULL;
}

static void drop_sighting(struct waiter *waiter)
{
	text_release(&waiter->sighting.sample);
	waiter->sighting.completes = false;
}

static void release_one(struct waiter *waiter)
{
	text_release(&waiter->sample);
	drop_sighting(waiter);
}

bool waiters_sweep(struct waiters *waiters, uint64_t now)
{
	if (now - waiters->swept < SWEEP_NS)
		return true;
	size_t count = waiters->len;
	waiters->len = 0;
	idmap_release(&waiters->by_tid);
	bool has_room = true;
	for (size_t i = 0; i < count; i++) {
		struct waiter *waiter = &waiters->items[i];
		if (waiter->state == WAITER_ENDED && waiter->since < waiters->swept) {
			release_one(waiter);
		} else {
			waiters->items[waiters->len++] = *waiter;
			has_room &=
				idmap_put(&waiters->by_tid, (uint32_t)waiter->tid, (uint32_t)waiters->len);
		}
	}
	waiters->swept = now;
	return has_room;
}

void waiters_release(struct waiters *waiters)
{
	vec_each(waiter, waiters)
		release_one(waiter);
	vec_release(waiters);
	idmap_release(&waiters->by_tid);
}

void waiter_begin(struct waiter *waiter, enum waiter_state state, uint64_t time)
{
	waiter->state = state;
	waiter->kind = WAITING_BLOCKED;
	waiter->since = time;
	waiter->sample.len = 0;
	waiter->is_checked = false;
	if (waiter->sighting.completes)
		drop_sighting(waiter);
}

void waiter_forget(struct waiter *waiter, enum waiter_state state)
{
	release_one(waiter);
	waiter->state = state;
}

void waiter_pass(struct waiter *waiter, uint64_t time, uint64_t known_since)
{
	struct sighting *sighting = &waiter->sighting;
	if (!sighting->sample.len || time < sighting->from)
		return;
	if (time > sighting->to && known_since <= sighting->from) {
		if (waiter->state == WAITER_UNHEARD)
			waiter_begin(waiter, WAITER_WAITS, known_since);
		if (sighting->completes)
			waiter->sample.len = 0;
		if (waiter->state == WAITER_WAITS && waiter->kind == WAITING_BLOCKED && !waiter->sample.len)
			text_add(&waiter->sample, sighting->sample.data, sighting->sample.len);
	}
	drop_sighting(waiter);
}
