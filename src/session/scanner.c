#include "session/scanner_state.h"

static void report(struct scanner *scanner, uint64_t position)
{
	if (scanner->progress && position > scanner->reported) {
		scanner->progress->bytes += position - scanner->reported;
		scanner->reported = position;
	}
}

static void end_round(struct scanner *scanner, bool is_last)
{
	struct timed_records ready;
	scanner->machine->catalog->failed |=
		!order_end_round(&scanner->order, is_last || scanner->is_live, &ready);
	if (ready.len)
		scanner->latest = vec_last(&ready)->time;
	if (scanner->intake.pairs)
		deferral_look_ahead(&scanner->intake.deferral, &scanner->order);
	intake_apply_all(&scanner->intake, ready);
	if (is_last)
		deferral_finish(&scanner->intake.deferral);
	scanner->machine->catalog->failed |= scanner->intake.deferral.failed || scanner->placed.failed;
	reader_end_round(scanner->reader);
	placed_end_round(&scanner->placed);
	if (!scanner->tracing.decoder)
		report(scanner, reader_position(scanner->reader));
	if (scanner->header->is_pipe)
		intake_send(&scanner->intake, true);
}

/* Returns the record's time, or 0. */
static ALWAYS_INLINE uint64_t count(struct scanner *scanner, const struct record *record)
{
	scanner->intake.totals.records.total++;
	if (LIKELY(record->type < RECORD_TYPE_LIMIT))
		scanner->intake.totals.records.by_type[record->type]++;
	const struct event *event =
		record->type < RECORD_FIRST_FROM_TOOL ? header_event_of(scanner->header, record) : NULL;
	return LIKELY(event) ? record_time(event, record) : 0;
}

static ALWAYS_INLINE void enqueue(struct scanner *scanner, uint64_t time, const struct record *record)
{
	scanner->machine->catalog->failed |= !order_add(&scanner->order, time, record->bytes);
}

static ALWAYS_INLINE void take(struct scanner *scanner, const struct record *record)
{
	uint64_t time = count(scanner, record);
	if (LIKELY(time))
		enqueue(scanner, time, record);
	else if (record->type == RECORD_FINISHED_ROUND)
		end_round(scanner, false);
	else
		intake_apply(&scanner->intake, record);
}

static void take_held(struct scanner *scanner)
{
	vec_each(record, &scanner->held)
		take(scanner, record);
	vec_release(&scanner->held);
}

/* Goes by the options at each record, which the usual scan has no time for. */
static void scan_with_records(struct scanner *scanner)
{
	const struct resolver_options *options = &scanner->intake.resolver.options;
	struct record record;
	for (size_t i = 0; !scanner->intake.unwanted; i++) {
		if (i < scanner->held.len)
			record = scanner->held.items[i];
		else if (options->positions ? !placed_next(&scanner->placed, scanner->reader, &record)
					    : !reader_next(scanner->reader, &record))
			break;
		uint64_t time = count(scanner, &record);
		if (time && !options->is_unordered)
			enqueue(scanner, time, &record);
		else
			intake_apply_and_deliver(&scanner->intake, &record);
		if (record.type == RECORD_FINISHED_ROUND)
			end_round(scanner, false);
	}
}

/* All its records are held. */
static void scan_with_trace(struct scanner *scanner)
{
	struct timed_records all;
	vec_each(record, &scanner->held)
		enqueue(scanner, count(scanner, record), record);
	vec_release(&scanner->held);
	if (!order_end_round(&scanner->order, true, &all)) {
		scanner->machine->catalog->failed = true;
		return;
	}
	size_t untimed = vec_count_up_to(&all, 0);
	if (untimed < all.len)
		scanner->traced = (struct time_range){ all.items[untimed].time, vec_last(&all)->time };
	scanner->failure = tracing_run(&scanner->tracing, &scanner->intake, all, scanner->plan.symbols,
				       scanner->plan.scope);
}

/* It waits for the pipe without the lock. */
static void scan_live(struct scanner *scanner)
{
	for (bool goes_on = true; goes_on && !scanner->intake.unwanted;) {
		struct record record = scanner->held.len ? *vec_last(&scanner->held) : (struct record){ 0 };
		bool fits = true;
		while (record.type != RECORD_FINISHED_ROUND && fits &&
		       (goes_on = reader_next(scanner->reader, &record)))
			if (!scanner->drops_samples || !record_makes_samples(&record))
				fits = vec_push(&scanner->held, record);
		scanner_hold(scanner);
		scanner->machine->catalog->failed |= !fits;
		take_held(scanner);
		if (!goes_on)
			end_round(scanner, true);
		intake_send(&scanner->intake, true);
		conveyor_await_all(scanner->intake.conveyor);
		scanner_let_go(scanner);
	}
}

static void scan_recording(struct scanner *scanner)
{
	if (scanner->tracing.decoder) {
		scan_with_trace(scanner);
	} else if (scanner->intake.delivers) {
		scan_with_records(scanner);
	} else {
		take_held(scanner);
		for (struct record record;
		     !scanner->intake.unwanted && reader_next(scanner->reader, &record);)
			take(scanner, &record);
	}
	end_round(scanner, true);
	intake_send(&scanner->intake, false);
}

static void *scan(void *context)
{
	struct scanner *scanner = context;
	if (scanner->is_live)
		scan_live(scanner);
	else
		scan_recording(scanner);
	conveyor_close(scanner->intake.conveyor);
	return NULL;
}

struct wick_error *scanner_open(const char *path, int fd, bool force, struct catalog *catalog,
				uint32_t recording, struct scanner **out)
{
	AUTO(scanner_drop) struct scanner *scanner = calloc(1, sizeof(*scanner));
	TRY_ALLOC(scanner);
	scanner->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	scanner->path = strcmp(path, "-") ? path : "standard input";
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

void scanner_read_ahead(struct scanner *scanner, const struct binary_search *search)
{
	scanner->machine->search = search;
	if (scanner->tracing.decoder || scanner->is_live ||
	    (!scanner->header->is_pipe && scanner->machine->source->recording))
		return;
	struct record record;
	bool has_stopped = scanner->held.len && record_makes_samples(vec_last(&scanner->held));
	if (has_stopped)
		record = scanner->held.items[--scanner->held.len];
	take_held(scanner);
	while (!has_stopped && reader_next(scanner->reader, &record))
		if (!(has_stopped = record_makes_samples(&record)))
			take(scanner, &record);
	scanner->machine->catalog->failed |= has_stopped && !vec_push(&scanner->held, record);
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
	int code = pthread_create(&scanner->thread, NULL, scan, scanner);
	scanner->running = !code;
	return code ? error_from_errno(code, "cannot start a thread") : NULL;
}

/* A trace has been read long before it is decoded, so there the samples' times tell how far it has come. */
static void report_trace(struct scanner *scanner, const struct batch *batch)
{
	struct time_range span = scanner->traced;
	uint64_t time = batch->samples.len ? vec_last(&batch->samples)->time : 0;
	if (time > span.first && time < span.last)
		report(scanner, (uint64_t)(percent_of(time - span.first, span.last - span.first) / 100 *
					   (double)scanner->header->data_size));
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
