#include "record/scribe.h"

#include <inttypes.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "perfdata/encode.h"
#include "record/census.h"
#include "record/lookout.h"
#include "record/owners.h"
#include "rewrite/recap.h"

enum {
	MAX_PASSES = 4096,
	USUAL_PASSES = 8, /* with more on their way, the thread has fallen behind */
};
/* This much may wait for each CPU, within bounds. Beyond that the kernel drops samples, and counts them. */
#define WAITING_PER_CPU MIB(32)
#define LEAST_WAITING MIB(64)
#define MOST_WAITING MIB(1024)
/* Unwound samples are small and compress better in bulk, so they are written this often. */
#define LIVE_ROUND_NS (NS_PER_SECOND / 4)

struct scribe {
	const struct record_options *options;
	const struct plan *plan;
	const struct header *sampled;
	struct file_hook hook;
	const struct text *preamble;
	struct rewrite_options rewriting;
	struct lookout *lookout; /* may be NULL */
	struct conveyor *passes;
	pthread_t thread;
	bool is_running, lacks_memory;
	atomic_bool is_full;

	/* The thread's own, until it is joined. */
	struct piece piece;
	bool has_samples; /* in this file; known only where the size matters */
	struct shelf shelf;
	struct owners owners;
	struct waits *waits; /* or NULL */
	struct recap recap;
	struct text census, last_census;
	struct pass *held; /* the pass before this one, which the rewriter still points into */
	uint64_t last_round, trim_due;
	struct record_totals totals;
	uint64_t malformed;
	struct wick_error *failure;
};

static void release_pass(struct parcel *parcel)
{
	text_release(&((struct pass *)parcel)->records);
	text_release(&((struct pass *)parcel)->losses);
	vec_release(&((struct pass *)parcel)->wait_turns);
	trace_haul_release(&((struct pass *)parcel)->trace);
}

static uint64_t file_size(const struct scribe *scribe)
{
	struct writer_totals totals = writer_totals(scribe->piece.writer);
	return scribe->options->zstd_level ? totals.written : totals.given;
}

static void check_size(struct scribe *scribe)
{
	if (scribe->options->most_bytes && file_size(scribe) >= scribe->options->most_bytes)
		scribe->is_full = true;
}

static bool admits(void *context, const struct event *event, const struct record *record)
{
	struct scribe *scribe = context;
	const struct record_options *options = scribe->options;
	check_size(scribe);
	bool is_sample = record->type == PERF_RECORD_SAMPLE;
	if ((is_sample && scribe->is_full) ||
	    (options->user.is_made && !owners_admit(&scribe->owners, event, record)) ||
	    (scribe->waits && !waits_admit(scribe->waits, event, record)))
		return false;
	scribe->has_samples |= is_sample;
	return true;
}

static struct rewrite_options choose_rewriting(struct scribe *scribe)
{
	const struct record_options *options = scribe->options;
	const struct plan *plan = scribe->plan;
	/* A sample without a time may be written before its mapping is known. */
	bool lists_all = options->lists_all || plan->lacks_times || plan->trace.is_on;
	return (struct rewrite_options){
		.form = options->build_id_offsets ? FORM_BUILD_IDS : FORM_KEPT,
		.listing = options->lists_nothing ? LIST_NONE
			   : lists_all		  ? LIST_MAPPED
						  : LIST_SAMPLED,
		/* A link register is an address too, and would need its mapping. */
		.unwinds = plan->unwinds || (options->build_id_offsets && !plan->defers),
		.is_live = true,
		.keeps_code_of_trace = plan->trace.is_on && options->store,
		/* So that the binaries have their paths or IDs in a pipe, and in a file that is never
		   finished. */
		.lists_in_stream = options->build_id_offsets || options->sideband.omits_build_ids,
		.mappings = options->sideband.omits_build_ids ? MAPPINGS_KEPT : MAPPINGS_COMPLETED,
		.kept_registers = options->contents.user_registers,
		.store = options->store,
		.recap = options->switching.is_on ? &scribe->recap : NULL,
		.admits = options->user.is_made || options->most_bytes || options->switching.bytes ||
					  options->off_cpu
				  ? admits
				  : NULL,
		.context = scribe,
		.kernel = options->kernel,
		.notifier = options->notifier,
	};
}

/* A trace may come faster than any disk takes it. */
static size_t most_waiting(const struct plan *plan)
{
	size_t share = MAX(WAITING_PER_CPU * plan->target.cpus.len, LEAST_WAITING);
	return plan->trace.is_on ? MOST_WAITING : MIN(share, MOST_WAITING);
}

struct wick_error *scribe_open(const struct record_options *options, const struct plan *plan,
			       const struct header *sampled, struct output_file *file, struct file_hook hook,
			       struct scribe **out)
{
	AUTO(scribe_drop) struct scribe *scribe = malloc(sizeof(*scribe));
	TRY_ALLOC(scribe);
	*scribe = (struct scribe){ options,
				   plan,
				   sampled,
				   hook,
				   .piece.file = *file,
				   .owners = { options->kernel, options->user.id } };
	*file = OUTPUT_FILE_INIT;
	scribe->rewriting = choose_rewriting(scribe);
	if (options->store) {
		TRY_ALLOC(scribe->rewriting.shelter = shelter_new(sampled, options->kernel, options->store));
		scribe->lookout = lookout_start(options->kernel, plan, scribe->rewriting.shelter);
	}
	if (plan->switch_event)
		TRY_ALLOC(scribe->waits = waits_new(options->kernel, plan, sampled, &scribe->piece.rewriter));
	TRY(piece_open(&scribe->piece, options, &scribe->rewriting, sampled));
	TRY_ALLOC(scribe->passes = conveyor_new(sizeof(struct pass), MAX_PASSES, release_pass));
	conveyor_limit_weight(scribe->passes, most_waiting(plan));
	*out = MOVE(scribe);
	return NULL;
}

static struct wick_error *add_records(struct scribe *scribe, const struct text *records)
{
	TRY_ALLOC(!records->failed);
	struct cursor rest = cursor_over(records->data, records->len, false);
	for (struct record record; record_take(&rest, &record);)
		if (record.type != RECORD_RING_WAS_FULL)
			TRY(rewriter_add(scribe->piece.rewriter, &record));
	return NULL;
}

static struct wick_error *write_round(struct scribe *scribe, const struct text *records)
{
	TRY(add_records(scribe, records));
	TRY(rewriter_end_round(scribe->piece.rewriter));
	owners_end_round(&scribe->owners);
	TRY_ALLOC(!scribe->owners.failed);
	if (scribe->plan->unwinds && !scribe->options->wakes_at_once &&
	    clock_now() - scribe->last_round < LIVE_ROUND_NS)
		return NULL;
	scribe->last_round = clock_now();
	return writer_end_round(scribe->piece.writer);
}

static struct wick_error *write_start(struct scribe *scribe)
{
	TRY(add_records(scribe, scribe->preamble));
	/* perf puts a guest's records in its host's recording at this mark. */
	if (scribe->preamble->len)
		record_end(&scribe->census, record_begin(&scribe->census, RECORD_FINISHED_INIT, 0));
	return write_round(scribe, &scribe->census);
}

static struct wick_error *write_trace(struct scribe *scribe, const struct trace_haul *haul)
{
	struct cursor rest = cursor_over(haul->data.data, haul->data.len, false);
	vec_each(piece, &haul->pieces) {
		if (scribe->is_full)
			break;
		TRY(writer_add_trace(scribe->piece.writer, piece, cursor_split(&rest, piece->size, 1)));
		scribe->totals.trace += piece->size;
		check_size(scribe);
	}
	return NULL;
}

/* The earlier files have told of their own losses. */
static struct wick_error *add_losses(struct scribe *scribe, struct text *losses)
{
	uint64_t told = health_lost(&scribe->totals.health);
	TRY_ALLOC(!losses->failed);
	struct cursor rest = cursor_over(losses->data, losses->len, false);
	size_t at = 0;
	for (struct record record; record_take(&rest, &record); at += record.size) {
		uint64_t all = lost_decode(&record), untold = all - MIN(all, told);
		told -= all - untold;
		memcpy(losses->data + at + RECORD_HEADER_SIZE, &untold, sizeof(untold));
		if (untold)
			TRY(rewriter_add(scribe->piece.rewriter, &record));
	}
	return NULL;
}

static struct wick_error *finish_file(struct scribe *scribe)
{
	const struct record_options *options = scribe->options;
	if (options->sideband.describes_end) {
		TRY(rewriter_end_round(scribe->piece.rewriter));
		scribe->last_census.len = 0;
		TRY(census_retake(options, scribe->plan, scribe->sampled->events.items[0],
				  rewriter_time(scribe->piece.rewriter) + 1, &scribe->last_census));
		TRY(add_records(scribe, &scribe->last_census));
	}
	TRY(piece_finish(&scribe->piece, &scribe->totals, &scribe->malformed));
	if (!options->dates_output && !options->switching.is_on)
		return NULL;
	piece_close(&scribe->piece);
	if (scribe->hook.run)
		TRY(scribe->hook.run(scribe->hook.context));
	if (options->hook_takes_files)
		return NULL;
	const char *path;
	TRY(shelf_add(&scribe->shelf, options, &path));
	notify(&options->notifier, "finished %s", path);
	return NULL;
}

static struct wick_error *switch_file(struct scribe *scribe)
{
	AUTO(text_release) struct text carried = { 0 };
	rewriter_cut(scribe->piece.rewriter, &carried);
	TRY(finish_file(scribe));
	TRY(recording_file_open(&scribe->piece.file, scribe->options->output));
	TRY(piece_open(&scribe->piece, scribe->options, &scribe->rewriting, scribe->sampled));
	TRY(output_file_publish(&scribe->piece.file));
	scribe->has_samples = false;
	scribe->census.len = 0;
	TRY(census_carry(scribe->options, scribe->plan, &carried, &scribe->census));
	return write_start(scribe);
}

static struct wick_error *write_pass(struct scribe *scribe, struct pass *pass)
{
	/* A reader of a pipe must have the trace by the time that it sees what followed. */
	TRY(write_trace(scribe, &pass->trace));
	TRY(add_losses(scribe, &pass->losses));
	if (scribe->waits)
		TRY(waits_begin_round(scribe->waits, &pass->wait_turns, &pass->records));
	TRY(write_round(scribe, &pass->records));
	if (scribe->waits)
		TRY(waits_end_round(scribe->waits, pass->time));
	uint64_t limit = scribe->options->switching.bytes;
	bool is_large = limit && scribe->has_samples && file_size(scribe) >= limit;
	return (pass->ends_file || is_large) && !scribe->is_full ? switch_file(scribe) : NULL;
}

/* What a backlog took goes back to the system, or each pass would stay as large as it has ever been. */
static void shed_backlog(struct scribe *scribe, struct pass *done)
{
	if (conveyor_away(scribe->passes) > USUAL_PASSES) {
		release_pass(&done->parcel);
		scribe->trim_due = clock_now() + NS_PER_SECOND;
	} else if (scribe->trim_due && clock_now() > scribe->trim_due) {
		malloc_trim(0);
		scribe->trim_due = 0;
	}
}

static void hold(struct scribe *scribe, struct pass *pass)
{
	if (scribe->held) {
		shed_backlog(scribe, scribe->held);
		conveyor_return(scribe->passes, &scribe->held->parcel);
	}
	scribe->held = pass;
}

static struct wick_error *write_passes(struct scribe *scribe)
{
	if (scribe->waits)
		TRY(waits_start(scribe->waits));
	TRY(census_take(scribe->options, scribe->plan, &scribe->census));
	TRY(write_start(scribe));
	for (struct pass *pass; (pass = (struct pass *)conveyor_receive(scribe->passes));) {
		struct wick_error *error = write_pass(scribe, pass);
		hold(scribe, pass);
		TRY(error);
	}
	if (scribe->waits && scribe->held) {
		TRY(rewriter_end_round(scribe->piece.rewriter));
		TRY(waits_finish(scribe->waits));
	}
	/* A recording that never started has nothing to finish. */
	return scribe->held ? finish_file(scribe) : NULL;
}

static void *run(void *argument)
{
	struct scribe *scribe = argument;
	scribe->failure = write_passes(scribe);
	hold(scribe, NULL);
	conveyor_close(scribe->passes);
	return NULL;
}

struct wick_error *scribe_start(struct scribe *scribe, const struct text *preamble)
{
	scribe->preamble = preamble;
	int code = pthread_create(&scribe->thread, NULL, run, scribe);
	scribe->is_running = !code;
	return code ? error_from_errno(code, "cannot start a thread") : NULL;
}

struct wick_error *scribe_publish(struct scribe *scribe, struct output_folder *folder)
{
	return piece_publish(&scribe->piece, folder);
}

bool scribe_is_full(const struct scribe *scribe)
{
	return scribe->is_full;
}

struct pass *scribe_take_pass(struct scribe *scribe)
{
	struct pass *pass = (struct pass *)conveyor_take_empty(scribe->passes);
	if (pass) {
		pass->records.len = pass->losses.len = pass->trace.pieces.len = pass->trace.data.len = 0;
		pass->ends_file = false;
	}
	scribe->lacks_memory |= !pass;
	return pass;
}

void scribe_send(struct scribe *scribe, struct pass *pass)
{
	pass->parcel.weight = pass->records.len + pass->trace.data.len;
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
	*totals = scribe->totals;
	if (scribe->owners.guesses)
		notify(&scribe->options->notifier,
		       "%" PRIu64
		       " samples are of processes that ended too soon to show their user; they count as their parents'",
		       scribe->owners.guesses);
	if (scribe->malformed)
		return error_new("the kernel wrote %" PRIu64
				 " records that lack what it was asked for; they were left out",
				 scribe->malformed);
	return scribe->lacks_memory ? error_no_memory() : NULL;
}

void scribe_free(struct scribe *scribe)
{
	if (!scribe)
		return;
	stop(scribe);
	error_free(scribe->failure);
	conveyor_free(scribe->passes);
	piece_close(&scribe->piece);
	lookout_free(scribe->lookout);
	shelter_free(scribe->rewriting.shelter);
	shelf_release(&scribe->shelf);
	recap_release(&scribe->recap);
	owners_release(&scribe->owners);
	waits_free(scribe->waits);
	text_release(&scribe->census);
	text_release(&scribe->last_census);
	free(scribe);
}
