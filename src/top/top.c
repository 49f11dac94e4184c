#include "top/top.h"

#include <errno.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "session/nameless_callers.h"
#include "tally/tally_live.h"

enum {
	/* Chains through code without frame pointers hold stray addresses, of which there is no end. */
	SPARE_FRAMES = 1 << 16
};

static struct scanner *scanner_of(const struct top *top)
{
	return top->session->recordings.items->scanner;
}

/* The scanner holds its lock until each batch has come back, so this runs under that. */
static void note_times(struct top *top, const struct batch *batch)
{
	if (!batch->samples.len)
		return;
	top->earliest = top->earliest ?: batch->samples.items->time;
	top->latest = MAX(top->latest, vec_last(&batch->samples)->time);
}

static void *count(void *context)
{
	struct top *top = context;
	for (const struct batch *batch; (batch = session_next(top->session));) {
		note_times(top, batch);
		if (!top->failed)
			top->failed = !tally_count(&top->counting, batch);
	}
	eventfd_write(top->ended, 1);
	return NULL;
}

static struct wick_error *open_session(struct top *top, struct session_options *reading)
{
	TRY_ALLOC(vec_push(&reading->paths, "the live sampling"));
	reading->descriptors = &top->feed.samples;
	struct wick_error *error = session_open(reading, &top->session);
	return error ? error_first(feed_finish(&top->feed), error) : NULL;
}

struct wick_error *top_start(struct top *top, struct record_options *sampling,
			     struct session_options *reading, const struct report_options *view)
{
	if ((top->ended = eventfd(0, EFD_CLOEXEC)) < 0)
		return error_from_errno(errno, "cannot start sampling");
	TRY(feed_start(&top->feed, sampling));
	TRY(open_session(top, reading));
	top->refreshed_at = clock_now();
	top->sums.plan = (struct report_plan){ view, top->session };
	struct tally_options needs;
	TRY(report_sums_prepare(&top->sums, &needs));
	needs.keeps_stacks = true;
	needs.by_comm |= needs.by_pid || needs.by_tid; /* the names of threads that are forgotten */
	scanner_go_live(scanner_of(top));
	TRY(tally_start(&top->counting, top->session, &needs));
	tally_accompany(&top->sums.tally, &top->counting);
	int code = pthread_create(&top->counter, NULL, count, top);
	top->is_counting = !code;
	return code ? error_from_errno(code, "cannot start a thread") : NULL;
}

void top_hold(struct top *top)
{
	scanner_hold(scanner_of(top));
}

void top_let_go(struct top *top)
{
	scanner_let_go(scanner_of(top));
}

/* What has no name is counted among the samples that are shown. */
static bool examine(struct top *top)
{
	const struct tally *tally = &top->sums.tally;
	struct session *session = top->session;
	AUTO(frame_counts_release) struct frame_counts counts = { 0 };
	if (!vec_cover(&counts, session->catalog->frames.count))
		return false;
	for (uint32_t id = 1; id <= tally_stack_count(tally); id++) {
		const struct path *stack = tally_stack(tally, id);
		uint64_t samples = tally->stacks.weights.items[id].count;
		counts.items[stack->leaf] += samples;
		if (!nameless_callers_count_stack(&counts, session->catalog, stack->leaf, stack->places,
						  stack->depth, samples))
			return false;
	}
	struct health health = scanner_health(scanner_of(top));
	diagnosis_release(&top->health);
	health_examine_samples(&health, "", &top->health);
	health_examine_ends(&health, GRAVITY_FAULT, &top->health);
	health_examine_stacks(&health, &top->health);
	if (session->prefetches)
		health_examine_names(session->catalog, session->symbolizer, &counts, NULL, &top->health);
	diagnosis_rank(&top->health);
	return !top->health.failed;
}

static void measure(struct top *top)
{
	struct session *session = top->session;
	uint64_t now = clock_now(), all = 0, in_kernel = 0;
	for (uint32_t id = 0; id < session->frame_counts.len && id < session->catalog->frames.count; id++) {
		const struct module *module =
			catalog_module(session->catalog, catalog_frame(session->catalog, id)->module);
		all += session->frame_counts.items[id];
		in_kernel +=
			module->key.cpumode == PERF_RECORD_MISC_KERNEL ? session->frame_counts.items[id] : 0;
	}
	/* Samples come late, so those of a refresh may be of a longer time than it has waited. */
	uint64_t duration = MAX(now - top->refreshed_at, top->latest - MIN(top->earliest, top->latest));
	top->rate = (uint64_t)((double)all * NS_PER_SECOND / (double)MAX(duration, 1));
	top->earliest = top->latest = 0;
	top->kernel_percent = percent_of(in_kernel, all);
	top->refreshed_at = now;
	frame_counts_release(&session->frame_counts);
}

/*
 * Returns them as they were, by id. NULL if there are not too many yet, or if there is no memory for a copy.
 */
static struct frame *forget_frames(struct top *top)
{
	struct session *session = top->session;
	uint32_t count = session->catalog->frames.count;
	struct frame *frames =
		count > 2 * (uint64_t)top->frames_kept + SPARE_FRAMES ? calloc(count, sizeof(*frames)) : NULL;
	if (!frames)
		return NULL;
	for (uint32_t id = 0; id < count; id++)
		frames[id] = *catalog_frame(session->catalog, id);
	scanner_forget_frames(scanner_of(top));
	symbolizer_forget_frames(session->symbolizer);
	vec_release(&top->sums.traits.line_by_frame);
	return frames;
}

static void forget_threads(struct top *top)
{
	scanner_forget_threads(scanner_of(top));
	/* These go by the ids of tasks, and of frames. */
	idmap_release(&top->counting.counting.origin_by_source);
	filter_release(&top->session->filter);
}

struct wick_error *top_refresh(struct top *top, bool keeps_past)
{
	struct session *session = top->session;
	measure(top);
	AUTO(heap_drop) struct frame *frames = forget_frames(top);
	TRY_ALLOC(!top->failed && tally_hand_over(&top->sums.tally, &top->counting,
						  (struct tally_handover){ keeps_past, frames }));
	if (frames)
		top->frames_kept = session->catalog->frames.count;
	forget_threads(top);
	TRY_ALLOC(examine(top) && !symbolizer_failed(session->symbolizer));
	return NULL;
}

void top_freeze(struct top *top, bool is_frozen)
{
	scanner_drop_samples(scanner_of(top), is_frozen);
	if (is_frozen)
		forget_threads(top);
}

struct wick_error *top_stop(struct top *top)
{
	feed_stop(&top->feed);
	if (!top->is_counting) {
		session_free(MOVE(top->session));
		return feed_finish(&top->feed);
	}
	pthread_join(top->counter, NULL);
	top->is_counting = false;
	struct wick_error *damage =
		error_first(session_finish(top->session), traits_finish(&top->sums.traits));
	return error_first(feed_finish(&top->feed), damage);
}

void top_release(struct top *top)
{
	report_sums_release(&top->sums);
	tally_release(&top->counting);
	diagnosis_release(&top->health);
	session_free(top->session);
	fd_close(&top->ended);
}
