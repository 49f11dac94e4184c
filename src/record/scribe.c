#include "record/scribe.h"

#include <inttypes.h>
#include <pthread.h>
#include <time.h>

#include "record/census.h"
#include "rewrite/rewriter.h"

/* About a second's worth at the highest rates. Beyond that the kernel drops samples, and counts them. */
enum {
	MAX_PASSES = 256
};
/* Unwound samples are small and compress better in bulk, so they are written this often. */
#define LIVE_ROUND_NS (NS_PER_SECOND / 2)

struct scribe {
	const struct record_options *options;
	const struct plan *plan;
	struct rewrite_options rewriting;
	struct header stored;
	struct writer *writer;
	struct rewriter *rewriter;
	struct conveyor *passes;
	pthread_t thread;
	bool is_running, lacks_memory;

	/* The thread's own, until it is joined. */
	struct text census;
	struct pass *held; /* the pass before this one, which the rewriter still points into */
	uint64_t last_round;
	struct rewrite_totals totals;
	struct wick_error *failure;
};

static void release_pass(struct parcel *parcel)
{
	text_release(&((struct pass *)parcel)->records);
}

static struct rewrite_options choose_rewriting(const struct record_options *options, const struct plan *plan)
{
	/* A sample without a time may be written before its mapping is known. */
	bool lists_all = options->lists_all || plan->lacks_times;
	return (struct rewrite_options){
		.form = options->build_id_offsets ? FORM_BUILD_IDS : FORM_KEPT,
		.listing = options->lists_nothing ? LIST_NONE
			   : lists_all		  ? LIST_MAPPED
						  : LIST_SAMPLED,
		/* A link register is an address too, and would need its mapping. */
		.unwinds = plan->unwinds || (options->build_id_offsets && !plan->defers),
		.is_live = true,
		/* So that the binaries have their paths or IDs in a pipe, and in a file that is never
		   finished. */
		.lists_in_stream = options->build_id_offsets || options->sideband.omits_build_ids,
		.keeps_inodes = options->sideband.omits_build_ids,
		.kept_registers = options->contents.user_registers,
		.store = options->store,
		.kernel = options->kernel,
		.notifier = options->notifier,
	};
}

struct wick_error *scribe_open(const struct record_options *options, const struct plan *plan,
			       const struct header *sampled, const struct output_file *file,
			       struct scribe **out)
{
	AUTO(scribe_drop) struct scribe *scribe = malloc(sizeof(*scribe));
	TRY_ALLOC(scribe);
	*scribe = (struct scribe){ options, plan, choose_rewriting(options, plan) };
	TRY(rewrite_header(&scribe->rewriting, sampled, &scribe->stored));
	TRY(writer_open(file, &scribe->stored, options->zstd_level, &scribe->writer));
	TRY(rewriter_new(&scribe->rewriting, sampled, &scribe->stored, scribe->writer, &scribe->rewriter));
	TRY_ALLOC(scribe->passes = conveyor_new(sizeof(struct pass), MAX_PASSES, release_pass));
	*out = MOVE(scribe);
	return NULL;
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
	struct cursor rest = cursor_over(records->data, records->len, false);
	for (struct record record; record_take(&rest, &record);)
		TRY(rewriter_add(scribe->rewriter, &record));
	TRY(rewriter_end_round(scribe->rewriter));
	if (scribe->plan->unwinds && !scribe->options->wakes_at_once &&
	    now() - scribe->last_round < LIVE_ROUND_NS)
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
	TRY(census_take(scribe->options, scribe->plan, &scribe->census));
	TRY(write_round(scribe, &scribe->census));
	for (struct pass *pass; (pass = (struct pass *)conveyor_receive(scribe->passes));) {
		struct wick_error *error = write_round(scribe, &pass->records);
		hold(scribe, pass);
		TRY(error);
	}
	return rewriter_finish(scribe->rewriter, &scribe->totals);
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
	uint64_t times[] = { scribe->totals.first_time, scribe->totals.last_time };
	TRY(header_set_feature(&scribe->stored, FEATURE_SAMPLE_TIME, times, sizeof(times)));
	TRY(writer_finish(scribe->writer));
	*totals = (struct record_totals){ scribe->totals.health, writer_totals(scribe->writer) };
	if (scribe->totals.malformed)
		return error_new("the kernel wrote %" PRIu64
				 " records that lack what it was asked for; they were left out",
				 scribe->totals.malformed);
	return scribe->lacks_memory ? error_no_memory() : NULL;
}

void scribe_free(struct scribe *scribe)
{
	if (!scribe)
		return;
	stop(scribe);
	error_free(scribe->failure);
	conveyor_free(scribe->passes);
	rewriter_free(scribe->rewriter);
	writer_free(scribe->writer);
	header_release(&scribe->stored);
	text_release(&scribe->census);
	free(scribe);
}
