#include "pt/feed.h"

enum {
	/*
	 * A stretch has fewer, unless PSBs were asked to be rare. The rest of it then waits for the reader.
	 */
	MAX_STEPS = 1 << 17,
	/* With many streams each job has a share of the second, but no less than the first. */
	MIN_STEPS = 1 << 12,
	ALL_STEPS = 1 << 22,
	/* Stretches under way: any stream may have this many, and more while the pool's threads have fewer
	 * each. */
	AHEAD = 2,
	PAGE_OUT_STEP = 4 << 20,
};

struct stretch_job {
	struct job job;
	struct stretch_job *next;
	const struct feed *feed;
	struct stretch stretch;
	bool follows_gap, has_begun, has_more;
	size_t step_limit;
	struct text copy;
	struct step_list list;
	struct flow flow;
};

static void decode(void *context)
{
	struct stretch_job *job = context;
	const struct feed *feed = job->feed;
	job->list.steps.len = job->list.incidents.len = 0;
	if (!job->has_begun) {
		const struct stretch *stretch = &job->stretch;
		uint64_t end = MIN(stretch->end + FLOW_LOOKAHEAD, stretch->limit);
		flow_start(&job->flow, feed->workshop->decoding, &feed->view, stretch,
			   stream_bytes(feed->stream, stretch->start, end, &job->copy), &job->list);
	}
	job->has_begun = true;
	job->has_more = flow_run(&job->flow, job->step_limit);
	job->list.failed |= job->copy.failed;
}

static void free_jobs(struct stretch_job *job)
{
	for (struct stretch_job *next; job; job = next) {
		next = job->next;
		text_release(&job->copy);
		vec_release(&job->list.steps);
		vec_release(&job->list.incidents);
		free(job);
	}
}

void feed_release(struct feed *feed)
{
	free_jobs(MOVE(feed->first));
}

void workshop_release(struct workshop *workshop)
{
	free_jobs(MOVE(workshop->idle));
}

/* Returns false if there is none that is wanted. */
static bool cut_next(struct feed *feed, struct stretch *stretch)
{
	const struct workshop *workshop = feed->workshop;
	const struct stream *stream = feed->stream;
	if (feed->next_start == stream->size)
		return false;
	*stretch = stream_cut(stream, feed->next_start);
	while (workshop->from && stretch->end < stream->size) {
		struct stretch later = stream_cut(stream, stretch->end);
		if (!later.time || later.time >= workshop->from)
			break;
		*stretch = later;
		feed->has_skipped = true;
	}
	feed->next_start = stretch->end;
	if (!workshop->until || stretch->time <= workshop->until)
		return true;
	feed->next_start = stream->size;
	return false;
}

static void submit_more(struct feed *feed)
{
	struct workshop *workshop = feed->workshop;
	struct stretch stretch;
	while ((feed->waiting < AHEAD || workshop->busy < AHEAD * pool_width(workshop->pool)) &&
	       cut_next(feed, &stretch)) {
		struct stretch_job *job = workshop->idle ? workshop->idle : calloc(1, sizeof(*job));
		if (!job) {
			feed->failed = true;
			return;
		}
		workshop->idle = MOVE(job->next);
		job->job = (struct job){ decode, job };
		job->feed = feed;
		job->stretch = stretch;
		job->follows_gap = stretch.follows_gap || feed->has_skipped;
		job->has_begun = feed->has_skipped = false;
		*(feed->first ? &feed->last->next : &feed->first) = job;
		feed->last = job;
		size_t share = ALL_STEPS / ++workshop->busy;
		job->step_limit = MIN(MAX(share, MIN_STEPS), MAX_STEPS);
		/* The one that is needed at once is not worth handing over. */
		if (feed->waiting++)
			pool_submit(workshop->pool, &job->job);
	}
}

static void retire_first(struct feed *feed)
{
	struct workshop *workshop = feed->workshop;
	struct stretch_job *job = feed->first;
	if (workshop->pages_out && job->stretch.end - feed->paged_out >= PAGE_OUT_STEP) {
		stream_page_out(feed->stream, feed->paged_out, job->stretch.end);
		feed->paged_out = job->stretch.end;
	}
	feed->first = job->next;
	job->next = workshop->idle;
	workshop->idle = job;
	workshop->busy--;
	feed->waiting--;
}

struct feed_part feed_next(struct feed *feed)
{
	struct feed_part part = { 0 };
	if (feed->is_reading && feed->first->has_more) {
		decode(feed->first);
	} else {
		if (feed->is_reading)
			retire_first(feed);
		submit_more(feed);
		feed->is_reading = feed->first;
		if (!feed->first)
			return part;
		pool_finish(feed->workshop->pool, &feed->first->job);
		part.starts_stretch = true;
		part.follows_gap = feed->first->follows_gap;
	}
	feed->failed |= feed->first->list.failed;
	part.list = feed->failed ? NULL : &feed->first->list;
	return part;
}
