#include "kernel/stack_tops.h"

static size_t index_of(const struct stack_tops *tops, int32_t tid)
{
	return (uint32_t)tid % ARRAY_LEN(tops->places);
}

static void give_up(struct top_place *place)
{
	place->address = 0;
	place->is_given_up = true;
}

void stack_tops_note(struct stack_tops *tops, int32_t tid, struct stack_top top)
{
	struct top_place *place = &tops->places[index_of(tops, tid)];
	uint64_t known = place->address;
	if (place->tid == tid && (place->is_given_up || (known == top.address && place->word == top.word)))
		return;
	/* The dynamic linker and the program each have a first function, at nearly the same place. */
	if (place->tid == tid && MAX(known, top.address) - MIN(known, top.address) > KEPT_FROM_TOP) {
		give_up(place);
		return;
	}
	place->tid = tid;
	place->is_given_up = false;
	place->word = top.word;
	place->address = top.address;
}

void stack_tops_note_cut(struct stack_tops *tops, int32_t tid, uint64_t end_of_copy)
{
	struct top_place *place = &tops->places[index_of(tops, tid)];
	if (place->address + KEPT_FROM_TOP == end_of_copy)
		give_up(place);
}

void stack_tops_forget(struct stack_tops *tops, int32_t tid)
{
	struct top_place *place = &tops->places[index_of(tops, tid)];
	if (place->tid == tid) {
		place->tid = 0;
		place->address = 0;
	}
}

struct stack_top stack_tops_find(const struct stack_tops *tops, int32_t tid)
{
	const struct top_place *place = &tops->places[index_of(tops, tid)];
	return (struct stack_top){ place->address, place->word };
}
