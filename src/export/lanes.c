#include "export/lanes.h"

#define UNWANTED UINT32_MAX

enum {
	MADE_UP_INTERVAL = 1000000,
	GAPS_LOOKED_AT = 255,
};

void lanes_release(struct lanes *lanes)
{
	vec_each(lane, &lanes->all)
		vec_release(&lane->beats);
	vec_release(&lanes->all);
	idmap_release(&lanes->by_source);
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

static bool see(void *context, const struct batch *batch, const struct sample *sample, uint32_t stack)
{
	(void)batch;
	struct lanes *lanes = context;
	if (lanes->skips_branches && is_traced_branch(sample))
		return true;
	uint32_t thread = threads_of(lanes->threads, sample);
	uint32_t number = thread ? lane_of(lanes, thread, sample->event) : 0;
	if (!number || number == UNWANTED)
		return number;
	struct lane *lane = &lanes->all.items[number - 1];
	return vec_push(&lane->beats, (struct beat){ sample->time, sample->period, stack });
}

struct wick_error *lanes_start(struct lanes *lanes, struct tally_options options)
{
	options.keeps_stacks = true;
	options.watcher = (struct tally_watcher){ see, lanes };
	return export_start(lanes->export, options);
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

/* Drops what the filter of code leaves out, and puts the rest in order. */
static bool settle(struct lanes *lanes, struct lane *lane)
{
	size_t kept = 0;
	bool is_ordered = true;
	vec_each(beat, &lane->beats) {
		if (!tally_path_of(&lanes->export->tally, beat->stack))
			continue;
		is_ordered &= !kept || beat->time >= lane->beats.items[kept - 1].time;
		weight_add(&lane->weight, (struct weight){ beat->period, 1 });
		lane->beats.items[kept++] = *beat;
	}
	lane->beats.len = kept;
	if (!is_ordered && !vec_sort_by_key(&lane->beats))
		return false;
	if (kept && !vec_last(&lane->beats)->time) {
		make_up_times(lane);
		lanes->has_made_up_times = true;
	}
	return true;
}

static int compare_lanes(const void *left, const void *right, void *main_event)
{
	const struct lane *a = left, *b = right;
	int order = COMPARE(!a->beats.len, !b->beats.len);
	order = order ? order : COMPARE(a->event != main_event, b->event != main_event);
	order = order ? order : COMPARE(a->event->index, b->event->index);
	order = order ? order : COMPARE(b->weight.period, a->weight.period);
	return order ? order : COMPARE(a->thread, b->thread);
}

struct wick_error *lanes_finish(struct lanes *lanes)
{
	TRY(export_finish(lanes->export));
	TRY_ALLOC(threads_finish(lanes->threads));
	lanes->main_event = export_main_event(lanes->export);
	vec_each(lane, &lanes->all)
		TRY_ALLOC(settle(lanes, lane));
	if (lanes->all.len)
		qsort_r(lanes->all.items, lanes->all.len, sizeof(struct lane), compare_lanes,
			(void *)lanes->main_event);
	for (; lanes->all.len && !vec_last(&lanes->all)->beats.len; lanes->all.len--)
		free(vec_last(&lanes->all)->beats.items);
	lanes->has_several_events = lanes->all.len && lanes->all.items->event != vec_last(&lanes->all)->event;
	lanes->export->has_samples |= lanes->all.len > 0;
	return NULL;
}

void lanes_tell_of_times(const struct lanes *lanes)
{
	const struct session *session = lanes->export->session;
	if (lanes->has_made_up_times)
		notify(&session->options->notifier,
		       "samples in %s have no times, so each thread's are laid end to end", session->name);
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
	const struct shown_thread *thread = threads_at(lanes->threads, lane->thread);
	text_add_string(out, thread->name);
	if (thread->key.cpu >= 0)
		text_format(out, "/%d", thread->key.cpu);
	if (lanes->has_several_events)
		text_format(out, " [%s]", lane->event->name);
}
