#include "tally/tally_count.h"

#include "tally/traits.h"

/* A sample has to have come before its streak can be fetched, and that before the watcher can be told. */
enum {
	STREAKS_AHEAD = 2 * PREFETCH_DISTANCE,
	SAMPLES_AHEAD = 4 * PREFETCH_DISTANCE
};

static uint32_t add_origin(struct tally *tally, const struct sample *sample, const uint64_t *traits)
{
	const struct tally_options *options = &tally->options;
	const struct task *task = catalog_task(tally->session->catalog, sample->task);
	struct origin origin = { sample->event,
				 options->by_comm ? task->comm : NULL,
				 traits,
				 options->by_pid ? task->pid : 0,
				 options->by_tid ? task->tid : 0,
				 options->by_cpu ? sample->cpu : 0,
				 options->by_machine || options->by_pid || options->by_tid ? task->machine_pid
											   : 0,
				 options->by_vcpu ? task->vcpu : 0,
				 tally->counting.recording };
	return interner_add(&tally->origins, &origin, sizeof(origin));
}

/* Returns 0 when memory runs out. */
static ALWAYS_INLINE uint32_t origin_of(struct tally *tally, const struct sample *sample)
{
	uint32_t cpu = tally->options.by_cpu ? (uint32_t)sample->cpu + 1 : 0;
	if (UNLIKELY((cpu | sample->event->index) > UINT16_MAX))
		return add_origin(tally, sample, NULL);
	uint64_t source = (uint64_t)sample->task << 32 | cpu << 16 | sample->event->index;
	uint32_t id = idmap_get(&tally->counting.origin_by_source, source);
	if (UNLIKELY(!id) && (id = add_origin(tally, sample, NULL)) &&
	    !idmap_put(&tally->counting.origin_by_source, source, id))
		return 0;
	return id;
}

static bool end_streak(struct tally *tally, uint32_t frame)
{
	struct streak streak = tally->counting.streaks.items[frame];
	tally->counting.streaks.items[frame] = (struct streak){ 0 };
	uint32_t key[KEY_HEAD] = { streak.origin, frame };
	return !streak.origin || weighted_keys_add(&tally->stacks, key, KEY_HEAD, streak.weight);
}

static ALWAYS_INLINE bool extend_streak(struct tally *tally, uint32_t origin, uint32_t frame,
					struct weight weight)
{
	struct streak *streak = &tally->counting.streaks.items[frame];
	if (UNLIKELY(streak->origin != origin) && !end_streak(tally, frame))
		return false;
	streak->origin = origin;
	weight_add(&streak->weight, weight);
	return true;
}

/* Returns the id of the streak's stack, or 0. */
static uint32_t extend_watched_streak(struct tally *tally, uint32_t origin, uint32_t frame,
				      struct weight weight)
{
	if (!extend_streak(tally, origin, frame, weight))
		return 0;
	struct streak *streak = &tally->counting.streaks.items[frame];
	uint32_t key[KEY_HEAD] = { origin, frame };
	if (UNLIKELY(!streak->stack))
		streak->stack = weighted_keys_add_now(&tally->stacks, key, KEY_HEAD, (struct weight){ 0 });
	return streak->stack;
}

/* `seen` is NULL unless there are traits. */
static ALWAYS_INLINE bool count_sample(struct tally *tally, const struct batch *batch,
				       const struct sample *sample, const struct observation *seen,
				       bool is_watched)
{
	struct filter *filter = &tally->session->filter;
	struct weight weight = seen ? (struct weight){ sample->period, 1 } : sample_weight(batch, sample);
	if (!filter_in_scope(filter, sample))
		return true;
	struct tally_key *key = &tally->counting.key;
	if (UNLIKELY(!vec_cover(&tally->totals, sample->event->index) ||
		     !vec_reserve(key, (size_t)sample->depth + KEY_HEAD)))
		return false;
	/* Every other sum is a part of this one, so none can wrap either. */
	struct weight *total = &tally->totals.items[sample->event->index];
	tally->counting.overflows |= weight.period > UINT64_MAX - total->period;
	weight.period = MIN(weight.period, UINT64_MAX - total->period);
	weight_add(total, weight);
	if (UNLIKELY(filter_is_of_tasks(filter->options)) && !filter_admits_task(filter, sample->task))
		return true;
	if (seen && !seen->values)
		return true;
	uint32_t origin = seen ? add_origin(tally, sample, seen->values) : origin_of(tally, sample);
	if (!origin || (!sample->depth && !is_watched))
		return origin && extend_streak(tally, origin, sample->frame, weight);
	key->items[0] = origin;
	key->items[1] = sample->frame;
	key->items[2] = sample->depth;
	const struct chain_link *chain = sample_chain(batch, sample);
	for (uint32_t i = 0; i < sample->depth; i++)
		key->items[KEY_HEAD + i] = chain[i].frame;
	if (!is_watched)
		return weighted_keys_add(&tally->stacks, key->items, KEY_HEAD + sample->depth, weight);
	uint32_t stack = sample->depth ? weighted_keys_add_now(&tally->stacks, key->items,
							       KEY_HEAD + sample->depth, weight)
				       : extend_watched_streak(tally, origin, sample->frame, weight);
	const struct tally_watcher *watcher = &tally->options.watcher;
	return stack && watcher->see(watcher->context, batch, sample, stack);
}

static bool count_observations(struct tally *tally, const struct batch *batch)
{
	struct traits *traits = tally->options.traits;
	vec_each(sample, &batch->samples) {
		struct observation seen = { batch, sample };
		struct sample counted = *sample;
		counted.depth = tally->options.chains ? counted.depth : 0;
		traits_advance(traits, batch, (size_t)(sample - batch->samples.items));
		while (filter_in_scope(&tally->session->filter, &counted) && traits_observe(traits, &seen)) {
			counted.frame = seen.frame;
			counted.period = seen.period;
			if (!count_sample(tally, batch, &counted, &seen, tally->options.watcher.see))
				return false;
		}
	}
	traits_advance(traits, batch, batch->samples.len);
	return !traits->failed;
}

static ALWAYS_INLINE bool count_samples(struct tally *tally, const struct batch *batch, bool is_watched)
{
	const struct tally_watcher *watcher = &tally->options.watcher;
	const struct sample *samples = batch->samples.items;
	for (size_t i = 0; i < batch->samples.len; i++) {
		/* The scanner has written the samples, most likely on another core. */
		if (i + SAMPLES_AHEAD < batch->samples.len)
			__builtin_prefetch(&samples[i + SAMPLES_AHEAD]);
		if (i + STREAKS_AHEAD < batch->samples.len)
			__builtin_prefetch(&tally->counting.streaks.items[samples[i + STREAKS_AHEAD].frame]);
		if (is_watched && watcher->expect && i + PREFETCH_DISTANCE < batch->samples.len) {
			const struct sample *soon = &samples[i + PREFETCH_DISTANCE];
			watcher->expect(watcher->context, soon,
					tally->counting.streaks.items[soon->frame].stack);
		}
		if (!count_sample(tally, batch, &samples[i], NULL, is_watched))
			return false;
	}
	return true;
}

static bool count_part(struct tally_part *part, const struct filter *filter, const struct batch *batch)
{
	vec_each(sample, &batch->samples) {
		if (!filter_in_scope(filter, sample))
			continue;
		if (!vec_cover(&part->totals, sample->event->index))
			return false;
		weight_add(&part->totals.items[sample->event->index], sample_weight(batch, sample));
		uint64_t mark = hash_word(sample->time ? sample->time : sample->period) + sample->task;
		part->fingerprint = hash_word(part->fingerprint + mark) | 1;
	}
	return true;
}

bool tally_count(struct tally *tally, const struct batch *batch)
{
	uint32_t recording = tally->options.by_recording ? tally->session->current : 0;
	if (recording != tally->counting.recording)
		idmap_release(&tally->counting.origin_by_source);
	tally->counting.recording = recording;
	if (tally->options.by_recording &&
	    !count_part(&tally->parts.items[recording], &tally->session->filter, batch))
		return false;
	if (!vec_cover(&tally->counting.streaks, batch->frame_count))
		return false;
	if (tally->options.traits)
		return count_observations(tally, batch);
	return tally->options.watcher.see ? count_samples(tally, batch, true)
					  : count_samples(tally, batch, false);
}

bool tally_settle(struct tally *tally)
{
	size_t open = 0;
	vec_each(streak, &tally->counting.streaks)
		open += streak->origin && !streak->stack;
	if (!interner_reserve(&tally->stacks.keys, tally_stack_count(tally) + open))
		return false;
	for (uint32_t frame = 0; frame < tally->counting.streaks.len; frame++)
		if (!end_streak(tally, frame))
			return false;
	return weighted_keys_settle(&tally->stacks);
}
