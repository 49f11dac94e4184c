#include "export/lanes.h"

#define UNWANTED UINT32_MAX

enum {
	MADE_UP_INTERVAL = 1000000,
	GAPS_LOOKED_AT = 255,
};

static void lane_release(struct lane *lane)
{
	vec_release(&lane->beats);
	vec_release(&lane->counts);
	vec_release(&lane->trail);
}

void lanes_release(struct lanes *lanes)
{
	threads_release(&lanes->threads);
	stack_tree_release(&lanes->tree);
	placer_release(&lanes->placer);
	vec_each(lane, &lanes->all)
		lane_release(lane);
	vec_release(&lanes->all);
	idmap_release(&lanes->by_source);
}

struct wick_error *lanes_start(struct lanes *lanes, struct session_needs needs)
{
	struct session *session = lanes->export->session;
	lanes->threads.session = session;
	lanes->placer = (struct placer){ session, true, needs.lines,
					 !filter_lists_addresses(&session->options->filter) };
	return session_start(session, needs);
}

/* Returns what `by_source` holds, or 0 when memory runs out. */
static uint32_t lane_of(struct lanes *lanes, uint32_t thread, const struct event *event)
{
	uint64_t source = (uint64_t)thread << 32 | event->index;
	uint32_t number = idmap_get(&lanes->by_source, source);
	if (LIKELY(number))
		return number;
	bool is_wanted = export_wants(lanes->export, event);
	if (is_wanted && !vec_push(&lanes->all, (struct lane){ event, thread }))
		return 0;
	number = is_wanted ? (uint32_t)lanes->all.len : UNWANTED;
	return idmap_put(&lanes->by_source, source, number) ? number : 0;
}

static uint32_t stack_of(struct lanes *lanes, struct lane *lane, const struct batch *batch,
			 const struct sample *sample)
{
	const struct chain_link *chain = sample_chain(batch, sample);
	if (!chain)
		return stack_tree_add(&lanes->tree, 0, sample->frame);
	uint32_t stack = stack_tree_add_chain(&lanes->tree, &lane->trail, chain, sample->depth);
	return stack && chain_lacks_leaf(lanes->export->session, chain->frame, sample->frame)
		       ? stack_tree_add(&lanes->tree, stack, sample->frame)
		       : stack;
}

bool lanes_add(struct lanes *lanes, const struct batch *batch, const struct sample *sample)
{
	struct filter *filter = &lanes->export->session->filter;
	if (!filter_in_scope(filter, sample) ||
	    (filter_is_of_tasks(filter->options) && !filter_admits_task(filter, sample->task)))
		return true;
	uint32_t thread = threads_of(&lanes->threads, sample);
	uint32_t number = thread ? lane_of(lanes, thread, sample->event) : 0;
	if (!number || number == UNWANTED)
		return number;
	struct lane *lane = &lanes->all.items[number - 1];
	uint32_t stack = stack_of(lanes, lane, batch, sample);
	return stack && (!batch->counts.len || vec_push(&lane->counts, sample_weight(batch, sample).count)) &&
	       vec_push(&lane->beats, (struct beat){ sample->time, sample->period, stack, sample->frame });
}

/*
 * Reading lines takes about half as long as the scan, so it goes on beside it, as far as that holds up no
 * batch. Stand-ins must wait for the end.
 */
static bool name_ahead(struct lanes *lanes, const struct batch *batch)
{
	struct placer *placer = &lanes->placer;
	const struct session *session = placer->session;
	if (!placer_cover(placer, batch->frame_count))
		return false;
	for (lanes->named = MAX(lanes->named, 1); lanes->named < lanes->tree.nodes.len; lanes->named++) {
		uint32_t frame = lanes->tree.nodes.items[lanes->named].item;
		if (placer->expansions.items[frame].count)
			continue;
		if (sources_are_loading(symbolizer_sources(session->symbolizer),
					catalog_frame(session->catalog, frame)))
			break;
		if (symbolizer_function_at(session->symbolizer, frame) && !placer_expand(placer, frame))
			return false;
	}
	return true;
}

struct wick_error *lanes_collect(struct lanes *lanes, struct session_needs needs)
{
	TRY(lanes_start(lanes, needs));
	for (const struct batch *batch; (batch = session_next(lanes->export->session));) {
		vec_each(sample, &batch->samples)
			TRY_ALLOC(lanes_add(lanes, batch, sample));
		TRY_ALLOC(name_ahead(lanes, batch));
	}
	return lanes_finish(lanes);
}

static void make_up_times(struct lane *lane)
{
	uint64_t time = 0;
	vec_each(beat, &lane->beats) {
		uint64_t step = event_is_timed(lane->event) ? beat->period : MADE_UP_INTERVAL;
		beat->time = time += MIN(step, UINT64_MAX - time);
	}
}

static int compare_times(const void *left, const void *right)
{
	const struct beat *a = left, *b = right;
	return COMPARE(a->time, b->time);
}

/* Code without a name may be asked for by its stand-in's. */
static bool admits_leaf(struct session *session, uint32_t id)
{
	struct filter *filter = &session->filter;
	if (!filter_is_of_code(filter->options) || filter_admits_frame(filter, id))
		return true;
	if (!filter->options->symbols.strings.len || symbolizer_function_at(session->symbolizer, id))
		return false;
	const struct frame *frame = catalog_frame(session->catalog, id);
	uint32_t stand_in = symbolizer_stand_in(session->symbolizer, frame, false);
	return filter_admits_code(filter, frame, symbolizer_function(session->symbolizer, stand_in)->name);
}

/* Drops what the filter of code leaves out, and puts the rest in order. */
static bool settle(struct lanes *lanes, struct lane *lane)
{
	size_t kept = 0;
	uint64_t count = 0;
	bool is_ordered = true;
	vec_each(beat, &lane->beats) {
		if (!admits_leaf(lanes->export->session, beat->leaf))
			continue;
		is_ordered &= !kept || beat->time >= lane->beats.items[kept - 1].time;
		if (__builtin_add_overflow(lane->period, beat->period, &lane->period) &&
		    !lanes->export->damage)
			lanes->export->damage = error_new(
				"%s is damaged: a thread's periods add up to more than 64 bits can hold",
				lanes->export->session->name);
		/* Sums have no times, so they are never sorted. */
		if (lane->counts.len)
			lane->counts.items[kept] = lane->counts.items[beat - lane->beats.items];
		count += lane_count(lane, kept);
		lane->beats.items[kept++] = *beat;
	}
	lane->beats.len = kept;
	if (!is_ordered && !vec_sort_by_key(&lane->beats))
		return false;
	if (kept && !vec_last(&lane->beats)->time) {
		make_up_times(lane);
		lanes->has_made_up_times = true;
	}
	return export_count(lanes->export, lane->event, (struct weight){ lane->period, count });
}

static int compare_lanes(const void *left, const void *right, void *main_event)
{
	const struct lane *a = left, *b = right;
	int order = COMPARE(!a->beats.len, !b->beats.len);
	order = order ? order : COMPARE(a->event != main_event, b->event != main_event);
	order = order ? order : COMPARE(a->event->index, b->event->index);
	order = order ? order : COMPARE(b->period, a->period);
	return order ? order : COMPARE(a->thread, b->thread);
}

/* How many of a settled lane's beats come before its sums of waits. */
static size_t count_timed(const struct lane *lane)
{
	size_t count = lane->beats.len;
	while (count && event_is_timed(lane->event) && lane->beats.items[count - 1].time >= UNTIMED_WAIT)
		count--;
	return count;
}

/* Where they are, they would stretch the time line over centuries. */
static bool move_untimed_waits(struct lanes *lanes)
{
	AUTO(heap_drop) uint64_t *ends = calloc(lanes->export->session->recordings.len, sizeof(*ends));
	if (!ends)
		return false;
	vec_each(lane, &lanes->all) {
		uint64_t *end = &ends[lanes_thread(lanes, lane)->key.recording];
		size_t count = count_timed(lane);
		*end = MAX(*end, count ? lane->beats.items[count - 1].time : 0);
	}
	vec_each(lane, &lanes->all) {
		uint64_t time = ends[lanes_thread(lanes, lane)->key.recording];
		for (size_t i = count_timed(lane); i < lane->beats.len; i++) {
			struct beat *beat = &lane->beats.items[i];
			beat->time = time += MIN(beat->period, UINT64_MAX - time);
			lanes->has_moved_waits = true;
		}
	}
	return true;
}

struct wick_error *lanes_finish(struct lanes *lanes)
{
	struct export *export = lanes->export;
	export->damage = session_finish(export->session);
	TRY_ALLOC(threads_finish(&lanes->threads) &&
		  placer_cover(&lanes->placer, export->session->catalog->frames.count));
	vec_each(lane, &lanes->all) {
		vec_release(&lane->trail);
		TRY_ALLOC(settle(lanes, lane));
	}
	TRY_ALLOC(move_untimed_waits(lanes));
	lanes->main_event = export_main_event(export);
	if (lanes->all.len)
		qsort_r(lanes->all.items, lanes->all.len, sizeof(struct lane), compare_lanes,
			(void *)lanes->main_event);
	for (; lanes->all.len && !vec_last(&lanes->all)->beats.len; lanes->all.len--)
		lane_release(vec_last(&lanes->all));
	lanes->has_several_events = lanes->all.len && lanes->all.items->event != vec_last(&lanes->all)->event;
	return NULL;
}

void lanes_tell_of_times(const struct lanes *lanes)
{
	const struct session *session = lanes->export->session;
	if (lanes->has_made_up_times)
		notify(&session->options->notifier,
		       "samples in %s have no times, so each thread's are laid end to end", session->name);
	if (lanes->has_moved_waits)
		notify(&session->options->notifier,
		       "perf has summed up waits in %s without their times, so each thread's are laid end to end after the last sample",
		       session->name);
}

uint64_t lane_interval(const struct lane *lane)
{
	struct beat gaps[GAPS_LOOKED_AT];
	const struct beat *beats = lane->beats.items;
	size_t count = MIN(lane->beats.len - 1, GAPS_LOOKED_AT);
	if (!count)
		return 1;
	for (size_t i = 0; i < count; i++) {
		size_t at = i * (lane->beats.len - 1) / count;
		gaps[i].time = beats[at + 1].time - beats[at].time;
	}
	qsort(gaps, count, sizeof(*gaps), compare_times);
	return MAX(gaps[(count - 1) / 2].time, 1);
}

void lanes_add_name(const struct lanes *lanes, const struct lane *lane, struct text *out)
{
	const struct shown_thread *thread = lanes_thread(lanes, lane);
	text_add_string(out, thread->name);
	if (thread->key.cpu >= 0)
		text_format(out, "/%d", thread->key.cpu);
	if (lanes->has_several_events)
		text_format(out, " [%s]", lane->event->name);
}
