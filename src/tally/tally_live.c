#include "tally/tally_live.h"

#include "tally/tally_count.h"

#define KEPT (7.0 / 8)

enum {
	LIGHT_FRACTION = 4,   /* a stack is light below this part of a usual sample */
	STACK_OVERHEAD = 8,   /* what a stack costs beside its frames, in frames */
	MOST_FRAMES = 1 << 19 /* in all the stacks of the past, about */
};

void tally_accompany(struct tally *shown, const struct tally *counting)
{
	*shown = (struct tally){ counting->session, counting->traits, counting->options,
				 .placer = counting->placer };
}

/* From 0 to below 1. */
static double draw_lot(uint64_t *state)
{
	*state = hash_word(hash_word(*state) + 1);
	return (double)(*state >> 11) / (double)BIT(53);
}

/*
 * A stack that would fall below `least` is raised to that, or else dropped, by lot. That loses as much
 * weight, and frees memory. Rounding is by lot too, or a function with many light stacks would fade sooner
 * than one with few.
 */
static struct weight fade(struct weight weight, double least, uint64_t seed)
{
	double period = (double)weight.period, scale = KEPT;
	if (period * KEPT < least) {
		if (draw_lot(&seed) * least >= period * KEPT)
			return (struct weight){ 0 };
		scale = least / period;
	}
	double lot = draw_lot(&seed);
	return (struct weight){ (uint64_t)(period * scale + lot),
				(uint64_t)((double)weight.count * scale + lot) };
}

static bool is_crowded(const struct tally *tally)
{
	uint64_t frames = 0;
	for (uint32_t id = 1; id <= tally_stack_count(tally); id++)
		frames += tally_stack(tally, id)->depth + STACK_OVERHEAD;
	return frames > MOST_FRAMES;
}

/* In a crowd, a stack has to weigh as much of the total as it takes of the room. */
static double least_period(const struct path *stack, struct weight total, bool is_in_crowd)
{
	double light = (double)total.period / (double)MAX(total.count, 1) / LIGHT_FRACTION;
	double fair = (double)total.period * (stack->depth + STACK_OVERHEAD) / MOST_FRAMES;
	return is_in_crowd ? MAX(light, fair) : light;
}

static uint32_t restore_frame(struct catalog *catalog, const struct frame *frames, uint32_t id)
{
	struct module *module = (struct module *)catalog_module(catalog, frames[id].module);
	return id ? catalog_add_frame(catalog, module, frames[id].offset, frames[id].is_return) : 0;
}

static bool carry_stack(struct tally *to, const struct tally *from, uint32_t id, struct weight weight,
			const struct frame *frames)
{
	const struct path *stack = tally_stack(from, id);
	const struct origin *origin = tally_origin(from, stack->origin);
	struct tally_key *key = &to->counting.key;
	size_t words = KEY_HEAD + stack->depth;
	if (!vec_reserve(key, words))
		return false;
	memcpy(key->items, stack, words * sizeof(uint32_t));
	struct path *copy = (struct path *)key->items;
	copy->origin = interner_add(&to->origins, origin, sizeof(*origin));
	if (frames)
		copy->leaf = restore_frame(to->session->catalog, frames, stack->leaf);
	for (uint32_t i = 0; frames && i < stack->depth; i++)
		copy->places[i] = restore_frame(to->session->catalog, frames, stack->places[i]);
	return copy->origin && weighted_keys_add(&to->stacks, key->items, words, weight);
}

/* A total is that of the stacks and of what a filter has left out, and each part fades by itself. */
static bool carry_past(struct tally *to, const struct tally *past, const struct frame *frames)
{
	AUTO(vec_drop) VEC(struct weight) in_stacks = { 0 };
	if (!vec_cover(&in_stacks, past->totals.len) || !vec_cover(&to->totals, past->totals.len))
		return false;
	bool is_in_crowd = is_crowded(past);
	for (uint32_t id = 1; id <= tally_stack_count(past); id++) {
		const struct path *stack = tally_stack(past, id);
		uint32_t event = tally_origin(past, stack->origin)->event->index;
		struct weight old = past->stacks.weights.items[id];
		struct weight faded = fade(old, least_period(stack, past->totals.items[event], is_in_crowd),
					   to->handovers << 32 | id);
		weight_add(&in_stacks.items[event], old);
		if (!faded.period)
			continue;
		weight_add(&to->totals.items[event], faded);
		if (!carry_stack(to, past, id, faded, frames))
			return false;
	}
	for (size_t i = 0; i < past->totals.len; i++) {
		struct weight all = past->totals.items[i], *total = &to->totals.items[i];
		struct weight rest = { all.period - in_stacks.items[i].period,
				       all.count - in_stacks.items[i].count };
		weight_add(total, (struct weight){ (uint64_t)((double)rest.period * KEPT),
						   (uint64_t)((double)rest.count * KEPT) });
		total->count = MAX(total->count, total->period != 0);
	}
	return true;
}

static bool carry_present(struct tally *to, struct tally *counting, const struct frame *frames)
{
	if (!tally_settle(counting) || !vec_cover(&to->totals, counting->totals.len))
		return false;
	for (size_t i = 0; i < counting->totals.len; i++)
		weight_add(&to->totals.items[i], counting->totals.items[i]);
	for (uint32_t id = 1; id <= tally_stack_count(counting); id++)
		if (!carry_stack(to, counting, id, counting->stacks.weights.items[id], frames))
			return false;
	return weighted_keys_settle(&to->stacks);
}

/* Returns the tally as it was, and leaves it empty. It keeps its places, unless it is to forget them. */
static struct tally take_contents(struct tally *tally, bool forgets_places)
{
	struct tally old = *tally;
	struct placer none = { old.session, old.placer.names, old.placer.lines, old.placer.wants_stand_ins };
	*tally = (struct tally){ old.session, old.traits, old.options,
				 .placer = forgets_places ? none : old.placer,
				 .handovers = old.handovers + 1 };
	old.placer = forgets_places ? old.placer : none;
	return old;
}

bool tally_hand_over(struct tally *shown, struct tally *counting, struct tally_handover handover)
{
	AUTO(tally_release) struct tally past = take_contents(shown, handover.frames);
	AUTO(tally_release) struct tally present = take_contents(counting, false);
	weighted_keys_release(&past.paths);
	if ((handover.keeps_past && !carry_past(shown, &past, handover.frames)) ||
	    !carry_present(shown, &present, handover.frames))
		return false;
	weighted_keys_release(&past.stacks);
	/* The catalog may have forgotten a thread that has ended. */
	for (uint32_t id = 1; id <= shown->origins.keys.len; id++) {
		const struct origin *origin = tally_origin(shown, id);
		if (origin->comm && !tally_name_thread(shown, origin->machine_pid, origin->tid, origin->comm))
			return false;
	}
	return !shown->session->catalog->failed && tally_name(shown);
}
