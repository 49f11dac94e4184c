#include "session/scanner_state.h"

struct wick_error *scanner_open(const char *path, int fd, bool force, struct catalog *catalog,
				uint32_t recording, struct scanner **out)
{
	AUTO(scanner_drop) struct scanner *scanner = calloc(1, sizeof(*scanner));
	TRY_ALLOC(scanner);
	scanner->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	scanner->path = reader_name_of(path);
	scanner->machine = machine_new(catalog);
	TRY_ALLOC(scanner->machine);
	TRY(reader_open_from(path, fd, force, &scanner->reader));
	scanner->header = reader_header(scanner->reader);
	scanner->intake = (struct intake){ scanner->reader, scanner->header, scanner->machine };
	TRY_ALLOC(intake_prepare(&scanner->intake));
	scanner->machine->header = scanner->header;
	scanner->machine->source->recording = recording;
	scanner->machine->source->folder = scanner->header->folder;
	scanner->machine->generated.use = GENERATED_NAMED;
	scanner->machine->generated.follows = !reader_maps_file(scanner->reader);
	if (fd < 0 && reader_maps_file(scanner->reader))
		scanner->machine->foresight.path = strcmp(path, "-") ? path : "/dev/stdin";
	machine_list_build_ids(scanner->machine, scanner->header);
	*out = MOVE(scanner);
	return NULL;
}

static struct wick_error *hold(struct scanner *scanner, const struct itrace_options *itrace,
			       const struct record *record)
{
	TRY_ALLOC(vec_push(&scanner->held, *record));
	return tracing_read(&scanner->tracing, scanner->reader, itrace, record);
}

static struct wick_error *read_start(struct scanner *scanner, const struct itrace_options *itrace)
{
	struct record record;
	bool goes_on = scanner->header->is_pipe || tracing_is_likely(scanner->header);
	while (goes_on && !scanner->tracing.decoder &&
	       placed_next(&scanner->placed, scanner->reader, &record)) {
		bool ends_round = record.type == RECORD_FINISHED_ROUND;
		if (ends_round && !scanner->header->events.len)
			continue;
		TRY(hold(scanner, itrace, &record));
		/* The reader keeps only the latest trace data. */
		goes_on = !ends_round && !record_makes_samples(&record) && record.type != RECORD_AUXTRACE;
	}
	TRY_ALLOC(!scanner->placed.failed);
	while (scanner->tracing.decoder && reader_next(scanner->reader, &record))
		TRY(hold(scanner, itrace, &record));
	return NULL;
}

struct wick_error *scanner_complete_header(struct scanner *scanner, const struct itrace_options *itrace)
{
	struct source *source = scanner->machine->source;
	source->recorded_by = scanner->header->modified;
	struct wick_error *error = read_start(scanner, itrace);
	if (error)
		return error_wrap(error, "cannot read %s", scanner->path);
	if (!scanner->header->events.len)
		return error_first(reader_finish(scanner->reader),
				   error_new("cannot read %s: it describes no event", scanner->path));
	source->same_kernel = header_may_be_of_this_boot(scanner->header);
	source->ended = header_latest_end(scanner->header);
	return NULL;
}

static void join(struct scanner *scanner)
{
	if (scanner->lent)
		conveyor_return(scanner->intake.conveyor, &MOVE(scanner->lent)->parcel);
	if (scanner->running) {
		conveyor_close(scanner->intake.conveyor);
		pthread_join(scanner->thread, NULL);
	}
	scanner->running = false;
}

static void release_means(struct scanner *scanner)
{
	intake_release_means(&scanner->intake);
	order_release(&scanner->order);
	placed_release(&scanner->placed);
	vec_release(&scanner->held);
}

void scanner_free(struct scanner *scanner)
{
	if (!scanner)
		return;
	join(scanner);
	release_means(scanner);
	vec_release(&scanner->intake.totals.by_event);
	pt_decoder_free(scanner->tracing.decoder);
	error_free(scanner->failure);
	machine_free(scanner->machine);
	reader_free(scanner->reader);
	free(scanner);
}

const struct header *scanner_header(const struct scanner *scanner)
{
	return scanner->header;
}

bool scanner_maps_file(const struct scanner *scanner)
{
	return reader_maps_file(scanner->reader);
}

void scanner_report_to(struct scanner *scanner, struct progress *progress)
{
	scanner->progress = progress;
}

struct wick_error *scanner_start(struct scanner *scanner, const struct scan_plan *plan)
{
	const struct binary_search *search = &plan->symbols->search;
	if (scanner->tracing.decoder && plan->resolving->is_unordered)
		return error_new("the trace in %s can be decoded only in the order of time; add --no-itrace",
				 scanner->path);
	scanner->plan = *plan;
	struct unwinder *unwinder = unwinder_new(scanner->machine, header_machine(scanner->header), search);
	TRY_ALLOC(unwinder);
	unwinder_use_embedded(unwinder, plan->embedded);
	scanner->machine->search = search;
	intake_start(&scanner->intake, plan->resolving, unwinder);
	reader_settle_header(scanner->reader);
	int code = pthread_create(&scanner->thread, NULL, scanner_run, scanner);
	scanner->running = !code;
	return code ? error_from_errno(code, "cannot start a thread") : NULL;
}

/* A trace has been read long before it is decoded, so there the samples' times tell how far it has come. */
static void report_trace(struct scanner *scanner, const struct batch *batch)
{
	struct time_range span = scanner->traced;
	uint64_t time = batch->samples.len ? vec_last(&batch->samples)->time : 0;
	if (time > span.first && time < span.last)
		scanner_advance(scanner, (uint64_t)(percent_of(time - span.first, span.last - span.first) /
						    100 * (double)scanner->header->data_size));
}

struct batch *scanner_next(struct scanner *scanner)
{
	if (scanner->lent)
		conveyor_return(scanner->intake.conveyor, &scanner->lent->parcel);
	scanner->lent = (struct batch *)conveyor_receive(scanner->intake.conveyor);
	if (scanner->lent && scanner->progress && scanner->tracing.decoder)
		report_trace(scanner, scanner->lent);
	return scanner->lent;
}

const struct batch *scanner_peek(struct scanner *scanner, unsigned skipped)
{
	/* A pipe could keep it waiting for any time. */
	return scanner_maps_file(scanner)
		       ? (const struct batch *)conveyor_peek(scanner->intake.conveyor, skipped)
		       : NULL;
}

static struct wick_error *conclude(struct scanner *scanner)
{
	release_means(scanner);
	struct wick_error *damage =
		intake_damage(&scanner->intake, scanner->path, reader_finish(scanner->reader));
	if (scanner->failure)
		damage = error_first(
			error_wrap(MOVE(scanner->failure), "cannot decode the trace in %s", scanner->path),
			damage);
	else if (scanner->tracing.decoder)
		damage = error_first(damage, pt_decoder_damage(scanner->tracing.decoder, scanner->path));
	TRY(error_first(scanner->machine->catalog->failed ? error_no_memory() : NULL, damage));
	if (scanner->intake.unwanted)
		return error_new("cannot read all of %s: the reading was broken off", scanner->path);
	return NULL;
}

struct wick_error *scanner_stop(struct scanner *scanner)
{
	join(scanner);
	if (scanner->progress)
		scanner->progress->finished++;
	scanner_hold(scanner);
	struct wick_error *error = conclude(scanner);
	scanner_let_go(scanner);
	return error;
}

const struct scan_totals *scanner_totals(const struct scanner *scanner)
{
	return &scanner->intake.totals;
}

void scanner_tell_trace(const struct scanner *scanner, const struct itrace_options *itrace,
			const struct notifier *notifier, struct diagnosis *diagnosis)
{
	tracing_tell(&scanner->tracing, itrace, scanner->path, notifier, diagnosis);
}

const struct machine *scanner_machine(const struct scanner *scanner)
{
	return scanner->machine;
}
