#include "record/scribe.h"

#include <inttypes.h>

#include "record/scribe_state.h"

enum {
	MAX_PASSES = 4096
};
/* This much may wait for each CPU, within bounds. Beyond that the kernel drops samples, and counts them. */
#define WAITING_PER_CPU MIB(32)
#define LEAST_WAITING MIB(64)
#define MOST_WAITING MIB(1024)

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
		/* For the verdict on frame pointers, by when a binary may have been replaced. */
		.search.cache = options->store,
		.store = options->store,
		.recap = options->switching.is_on ? &scribe->recap : NULL,
		.admits = options->user.is_made || options->most_bytes || options->switching.bytes ||
					  options->off_cpu
				  ? scribe_admits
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
			       const struct header *sampled, struct stack_tops *tops,
			       struct output_file *file, struct file_hook hook, struct scribe **out)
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
	scribe->rewriting.tops = tops;
	if (options->store) {
		TRY_ALLOC(scribe->rewriting.shelter = shelter_new(sampled, options->kernel, options->store));
		scribe->lookout = lookout_start(options->kernel, plan, scribe->rewriting.shelter);
	}
	if (plan->switch_event)
		TRY_ALLOC(scribe->waits = waits_new(options->kernel, plan, sampled, &scribe->piece.rewriter));
	TRY(piece_open(&scribe->piece, options, &scribe->rewriting, sampled));
	TRY_ALLOC(scribe->passes = conveyor_new(sizeof(struct pass), MAX_PASSES, scribe_release_pass));
	conveyor_limit_weight(scribe->passes, most_waiting(plan));
	*out = MOVE(scribe);
	return NULL;
}

struct wick_error *scribe_start(struct scribe *scribe, const struct text *preamble)
{
	scribe->preamble = preamble;
	int code = pthread_create(&scribe->thread, NULL, scribe_run, scribe);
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
