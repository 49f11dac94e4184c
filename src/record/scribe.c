#include "record/scribe.h"

#include <pthread.h>
#include <time.h>

#include "record/census.h"
#include "record/features.h"
#include "record/live.h"

/* About a second's worth at the highest rates. Beyond that the kernel drops samples, and counts them. */
enum {
	MAX_PASSES = 256
};
/* Unwound samples are small and compress better in bulk, so they are written this often. */
#define LIVE_ROUND_NS (NS_PER_SECOND / 2)

struct scribe {
	const struct record_options *options;
	const struct plan *plan;
	struct header sampled, stored;
	struct writer *writer;
	struct live *live; /* NULL unless stacks are unwound here */
	struct conveyor *passes;
	pthread_t thread;
	bool is_running, lacks_memory;

	/* The thread's own, until it is joined. */
	struct text census;
	struct pass *held; /* the pass before this one, which `live` still points into */
	uint64_t last_round;
	uint64_t first_time, last_time;
	struct health health;
	struct wick_error *failure;
};

static struct wick_error *add_events(struct header *header, const struct plan *plan,
				     const struct event_set *set, bool as_unwound)
{
	vec_each(spec, &plan->events) {
		struct event_attr attr = as_unwound ? live_stored_attr(&spec->attr) : spec->attr;
		struct event *event;
		TRY(header_add_event(header, &attr, spec->name, &event));
	}
	vec_each(opened, &set->events)
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): its spec was added above */
		TRY(header_add_id(header, header->events.items[opened->spec], opened->id));
	return NULL;
}

static void release_pass(struct parcel *parcel)
{
	text_release(&((struct pass *)parcel)->records);
}

struct wick_error *scribe_open(const struct record_options *options, const struct plan *plan,
			       const struct event_set *events, const struct output_file *file,
			       struct scribe **out)
{
	AUTO(scribe_drop) struct scribe *scribe = malloc(sizeof(*scribe));
	TRY_ALLOC(scribe);
	*scribe = (struct scribe){ options, plan, .first_time = UINT64_MAX };
	bool is_live = options->call_graph.method == CALL_GRAPH_LIVE;
	TRY(add_events(&scribe->sampled, plan, events, false));
	TRY(add_events(&scribe->stored, plan, events, is_live));
	TRY(features_describe_host(&scribe->stored, options->kernel, options->own_arguments));
	TRY(writer_open(file, &scribe->stored, options->zstd_level, &scribe->writer));
	if (is_live)
		TRY_ALLOC(scribe->live = live_new(&scribe->sampled, scribe->writer, &scribe->health));
	TRY_ALLOC(scribe->passes = conveyor_new(sizeof(struct pass), MAX_PASSES, release_pass));
	*out = MOVE(scribe);
	return NULL;
}

static void count_records(struct scribe *scribe, const struct text *records)
{
	struct cursor rest = cursor_over(records->data, records->len, false);
	for (struct record record; record_take(&rest, &record);) {
		if (record.type != PERF_RECORD_SAMPLE) {
			health_note(&scribe->health, &record);
			continue;
		}
		/* All events have the time in the same place. */
		uint64_t time = record_time(scribe->sampled.events.items[0], &record);
		scribe->first_time = MIN(scribe->first_time, time);
		scribe->last_time = MAX(scribe->last_time, time);
		scribe->health.samples++;
	}
}

static uint64_t now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

static struct wick_error *write_round(struct scribe *scribe, const struct text *records)
{
	TRY_ALLOC(!records->failed);
	count_records(scribe, records);
	if (!scribe->live) {
		TRY(writer_add(scribe->writer, records->data, records->len));
		return writer_end_round(scribe->writer);
	}
	TRY(live_add_round(scribe->live, records, false));
	if (now() - scribe->last_round < LIVE_ROUND_NS)
		return NULL;
	scribe->last_round = now();
	return writer_end_round(scribe->writer);
}

static void hold(struct scribe *scribe, struct pass *pass)
{
	if (scribe->held)
		conveyor_return(scribe->passes, &scribe->held->parcel);
	scribe->held = pass;
}

static struct wick_error *write_passes(struct scribe *scribe)
{
	TRY(census_take(scribe->options->kernel, scribe->plan, &scribe->options->notifier, &scribe->census));
	TRY(write_round(scribe, &scribe->census));
	for (struct pass *pass; (pass = (struct pass *)conveyor_receive(scribe->passes));) {
		struct wick_error *error = write_round(scribe, &pass->records);
		hold(scribe, pass);
		TRY(error);
	}
	return scribe->live ? live_add_round(scribe->live, &(struct text){ 0 }, true) : NULL;
}

static void *run(void *argument)
{
	struct scribe *scribe = argument;
	scribe->failure = write_passes(scribe);
	hold(scribe, NULL);
	conveyor_close(scribe->passes);
	return NULL;
}

struct wick_error *scribe_start(struct scribe *scribe)
{
	int code = pthread_create(&scribe->thread, NULL, run, scribe);
	scribe->is_running = !code;
	return code ? error_from_errno(code, "cannot start a thread") : NULL;
}

struct pass *scribe_take_pass(struct scribe *scribe)
{
	struct pass *pass = (struct pass *)conveyor_take_empty(scribe->passes);
	if (pass)
		pass->records.len = 0;
	scribe->lacks_memory |= !pass;
	return pass;
}

void scribe_send(struct scribe *scribe, struct pass *pass)
{
	conveyor_send(scribe->passes, &pass->parcel);
}

static void stop(struct scribe *scribe)
{
	if (!scribe->is_running)
		return;
	conveyor_close(scribe->passes);
	pthread_join(scribe->thread, NULL);
	scribe->is_running = false;
}

struct wick_error *scribe_finish(struct scribe *scribe, struct record_totals *totals)
{
	stop(scribe);
	TRY(MOVE(scribe->failure));
	uint64_t times[] = { scribe->health.samples ? scribe->first_time : 0, scribe->last_time };
	TRY(header_set_feature(&scribe->stored, FEATURE_SAMPLE_TIME, times, sizeof(times)));
	TRY(writer_finish(scribe->writer));
	*totals = (struct record_totals){ scribe->health, writer_totals(scribe->writer) };
	return scribe->lacks_memory ? error_no_memory() : NULL;
}

void scribe_free(struct scribe *scribe)
{
	if (!scribe)
		return;
	stop(scribe);
	error_free(scribe->failure);
	conveyor_free(scribe->passes);
	live_free(scribe->live);
	writer_free(scribe->writer);
	header_release(&scribe->sampled);
	header_release(&scribe->stored);
	text_release(&scribe->census);
	free(scribe);
}
