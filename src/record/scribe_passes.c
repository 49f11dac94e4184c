/* The scribe's own thread: from passes over the rings to finished files. */
#include <malloc.h>

#include "base/clock.h"
#include "perfdata/encode.h"
#include "record/census.h"
#include "record/scribe_state.h"

enum {
	USUAL_PASSES = 8, /* with more on their way, the thread has fallen behind */
};
/* Unwound samples are small and compress better in bulk, so they are written this often. */
#define LIVE_ROUND_NS (NS_PER_SECOND / 4)

void scribe_release_pass(struct parcel *parcel)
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

bool scribe_admits(void *context, const struct event *event, const struct record *record)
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

/* The kernel's filters know threads and not processes, and ours start after the filters are set. */
static bool is_omitted(const struct scribe *scribe, const struct record *record)
{
	const struct plan *plan = scribe->plan;
	if (LIKELY(!plan->omitted_pid) || record->type != PERF_RECORD_SAMPLE)
		return false;
	const struct event *event = header_event_of(scribe->sampled, record);
	struct sample_head head;
	return event && event->index < plan->events.len && plan->events.items[event->index].omits_self &&
	       sample_decode_head(&event->attr, record, &head) && head.pid == plan->omitted_pid;
}

static struct wick_error *add_records(struct scribe *scribe, const struct text *records)
{
	TRY_ALLOC(!records->failed);
	struct cursor rest = cursor_over(records->data, records->len, false);
	for (struct record record; record_take(&rest, &record);)
		if (record.type != RECORD_RING_WAS_FULL && !is_omitted(scribe, &record))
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
		scribe_release_pass(&done->parcel);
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

void *scribe_run(void *argument)
{
	struct scribe *scribe = argument;
	scribe->failure = write_passes(scribe);
	hold(scribe, NULL);
	conveyor_close(scribe->passes);
	return NULL;
}
