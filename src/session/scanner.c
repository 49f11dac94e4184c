#include "session/scanner.h"

#include <inttypes.h>
#include <pthread.h>

#include "session/details.h"
#include "session/order.h"
#include "session/placed.h"

/* A batch should stay in the cache on its way. Enough of them may wait to bridge the loading of symbols. */
enum {
	BATCH_SAMPLES = 2048,
	BATCH_LINKS = 16384,
	BATCH_RAW = 1 << 18,
	MAX_BATCHES = 96
};

struct scanner {
	const char *path;
	struct reader *reader;
	const struct header *header;
	struct machine *machine;
	struct order order;
	struct resolver resolver;
	struct deferral deferral;
	bool pairs; /* samples with their deferred records */
	struct scan_totals totals;
	uint64_t malformed;
	uint32_t first_malformed_type;
	uint64_t first_malformed_offset; /* or 0 */
	bool delivers;			 /* records, or samples out of order */
	struct placed_records placed;
	VEC(struct record) held; /* read before the start, and not yet taken */
	struct conveyor *conveyor;
	struct batch *filling;
	bool unwanted;
	/* For the consuming thread. */
	struct batch *lent;
	pthread_t thread;
	bool running;
};

static void batch_release(struct parcel *parcel)
{
	struct batch *batch = (struct batch *)parcel;
	vec_release(&batch->samples);
	vec_release(&batch->links);
	vec_release(&batch->details);
	vec_release(&batch->branches);
	vec_release(&batch->records);
	text_release(&batch->raw);
}

static void send_batch(struct scanner *scanner, bool is_pause)
{
	struct batch *batch = MOVE(scanner->filling);
	if (!batch)
		return;
	resolver_finish_batch(&scanner->resolver, batch);
	batch->swap = scanner->header->swap;
	batch->is_pause = is_pause;
	batch->frame_count = scanner->machine->catalog->frames.count;
	if (scanner->machine->catalog->failed) {
		batch->samples.len = batch->records.len = 0;
		scanner->unwanted = true;
	}
	conveyor_send(scanner->conveyor, &batch->parcel);
}

static bool start_batch(struct scanner *scanner)
{
	struct batch *batch = scanner->filling = (struct batch *)conveyor_take_empty(scanner->conveyor);
	scanner->unwanted |= !batch;
	if (!batch)
		return false;
	batch->samples.len = batch->links.len = batch->raw.len = 0;
	batch->details.len = batch->branches.len = batch->records.len = 0;
	return true;
}

/* NULL if no more are wanted. */
static ALWAYS_INLINE struct batch *batch_to_fill(struct scanner *scanner)
{
	return LIKELY(scanner->filling) || start_batch(scanner) ? scanner->filling : NULL;
}

static void note_malformed(struct scanner *scanner, const struct record *record)
{
	if (scanner->malformed++)
		return;
	scanner->first_malformed_type = record->type;
	scanner->first_malformed_offset = reader_offset_of(scanner->reader, record);
}

static ALWAYS_INLINE void note_added(struct scanner *scanner, const struct record *record, bool is_sound)
{
	const struct batch *batch = scanner->filling;
	if (UNLIKELY(!is_sound))
		note_malformed(scanner, record);
	if (batch->samples.len >= BATCH_SAMPLES || batch->links.len >= BATCH_LINKS ||
	    batch->raw.len >= BATCH_RAW)
		send_batch(scanner, false);
}

static void add_paired(void *context, const struct paired_sample *sample)
{
	struct scanner *scanner = context;
	if (batch_to_fill(scanner))
		note_added(scanner, sample->record,
			   resolver_add_paired(&scanner->resolver, sample, scanner->filling));
}

static ALWAYS_INLINE void apply_sample(struct scanner *scanner, const struct record *record)
{
	const struct event *event = header_event_of(scanner->header, record);
	if (UNLIKELY(!event))
		scanner->totals.health.orphans++;
	else if (UNLIKELY(scanner->pairs))
		deferral_take(&scanner->deferral, event, record);
	else if (batch_to_fill(scanner))
		note_added(scanner, record,
			   resolver_add(&scanner->resolver, event, record, scanner->filling));
}

static void apply_to_deferred_chains(struct scanner *scanner, const struct record *record)
{
	const struct event *event =
		record->type < RECORD_FIRST_FROM_TOOL ? header_event_of(scanner->header, record) : NULL;
	if (event && record->type == RECORD_CALLCHAIN_DEFERRED && batch_to_fill(scanner))
		note_added(scanner, record,
			   resolver_add_deferred(&scanner->resolver, event, record, scanner->filling));
	if (event && scanner->pairs)
		deferral_take(&scanner->deferral, event, record);
}

static void apply_other(struct scanner *scanner, const struct record *record)
{
	struct scan_totals *totals = &scanner->totals;
	uint64_t lost_before = totals->health.lost_samples;
	health_note(&totals->health, record);
	const struct event *event =
		totals->health.lost_samples > lost_before ? header_event_of(scanner->header, record) : NULL;
	if (event && vec_cover(&totals->by_event, event->index))
		totals->by_event.items[event->index].lost += totals->health.lost_samples - lost_before;
	if (!machine_apply(scanner->machine, record))
		note_malformed(scanner, record);
	if (scanner->pairs || record->type == RECORD_CALLCHAIN_DEFERRED)
		apply_to_deferred_chains(scanner, record);
}

static ALWAYS_INLINE void apply(struct scanner *scanner, const struct record *record)
{
	if (LIKELY(record->type == PERF_RECORD_SAMPLE))
		apply_sample(scanner, record);
	else
		apply_other(scanner, record);
}

static void deliver(struct scanner *scanner, const struct record *record)
{
	const struct resolver_options *options = &scanner->resolver.options;
	if (!record_set_has(&options->records, record->type) || !batch_to_fill(scanner))
		return;
	const struct event *event =
		record->type < RECORD_FIRST_FROM_TOOL ? header_event_of(scanner->header, record) : NULL;
	details_add_record(scanner->machine, event, record, options->positions ? placed_position(record) : 0,
			   scanner->filling);
	note_added(scanner, record, true);
}

static bool needs_resolver(const struct record *record)
{
	return record->type == PERF_RECORD_SAMPLE || record->type == RECORD_CALLCHAIN_DEFERRED;
}

/* A record precedes the samples that are made of it. */
static void apply_and_deliver(struct scanner *scanner, const struct record *record)
{
	if (needs_resolver(record))
		deliver(scanner, record);
	apply(scanner, record);
	if (!needs_resolver(record))
		deliver(scanner, record);
}

static void end_round(struct scanner *scanner, bool is_last)
{
	struct timed_records ready;
	scanner->machine->catalog->failed |= !order_end_round(&scanner->order, is_last, &ready);
	if (scanner->pairs)
		deferral_look_ahead(&scanner->deferral, &scanner->order);
	for (size_t i = 0; i < ready.len && !scanner->unwanted; i++) {
		if (i + PREFETCH_DISTANCE < ready.len)
			__builtin_prefetch(ready.items[i + PREFETCH_DISTANCE].bytes);
		struct record record = record_at(ready.items[i].bytes, scanner->header->swap);
		if (UNLIKELY(scanner->delivers))
			apply_and_deliver(scanner, &record);
		else
			apply(scanner, &record);
	}
	if (is_last)
		deferral_finish(&scanner->deferral);
	scanner->machine->catalog->failed |= scanner->deferral.failed || scanner->placed.failed;
	reader_end_round(scanner->reader);
	placed_end_round(&scanner->placed);
	if (scanner->header->is_pipe)
		send_batch(scanner, true);
}

/* Returns the record's time, or 0. */
static ALWAYS_INLINE uint64_t count(struct scanner *scanner, const struct record *record)
{
	scanner->totals.records.total++;
	if (LIKELY(record->type < RECORD_TYPE_LIMIT))
		scanner->totals.records.by_type[record->type]++;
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
		apply(scanner, record);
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
	const struct resolver_options *options = &scanner->resolver.options;
	struct record record;
	for (size_t i = 0; !scanner->unwanted; i++) {
		if (i < scanner->held.len)
			record = scanner->held.items[i];
		else if (options->positions ? !placed_next(&scanner->placed, scanner->reader, &record)
					    : !reader_next(scanner->reader, &record))
			break;
		uint64_t time = count(scanner, &record);
		if (time && !options->is_unordered)
			enqueue(scanner, time, &record);
		else
			apply_and_deliver(scanner, &record);
		if (record.type == RECORD_FINISHED_ROUND)
			end_round(scanner, false);
	}
}

static void *scan(void *context)
{
	struct scanner *scanner = context;
	if (scanner->delivers) {
		scan_with_records(scanner);
	} else {
		take_held(scanner);
		for (struct record record; !scanner->unwanted && reader_next(scanner->reader, &record);)
			take(scanner, &record);
	}
	end_round(scanner, true);
	send_batch(scanner, false);
	conveyor_close(scanner->conveyor);
	return NULL;
}

struct wick_error *scanner_open(const char *path, int fd, bool force, struct catalog *catalog,
				uint32_t recording, struct scanner **out)
{
	AUTO(scanner_drop) struct scanner *scanner = calloc(1, sizeof(*scanner));
	TRY_ALLOC(scanner);
	scanner->path = strcmp(path, "-") ? path : "standard input";
	scanner->machine = machine_new(catalog);
	scanner->conveyor = conveyor_new(sizeof(struct batch), MAX_BATCHES, batch_release);
	TRY_ALLOC(scanner->machine && scanner->conveyor);
	TRY(reader_open_from(path, fd, force, &scanner->reader));
	scanner->header = reader_header(scanner->reader);
	scanner->machine->source->recording = recording;
	machine_list_build_ids(scanner->machine, scanner->header);
	*out = MOVE(scanner);
	return NULL;
}

void scanner_read_ahead(struct scanner *scanner)
{
	if (!scanner->header->is_pipe && scanner->machine->source->recording)
		return;
	struct record record;
	bool has_stopped = scanner->held.len && needs_resolver(vec_last(&scanner->held));
	if (has_stopped)
		record = scanner->held.items[--scanner->held.len];
	take_held(scanner);
	while (!has_stopped && reader_next(scanner->reader, &record))
		if (!(has_stopped = needs_resolver(&record)))
			take(scanner, &record);
	scanner->machine->catalog->failed |= has_stopped && !vec_push(&scanner->held, record);
}

struct wick_error *scanner_complete_header(struct scanner *scanner)
{
	struct source *source = scanner->machine->source;
	source->recorded_by = scanner->header->modified;
	bool goes_on = scanner->header->is_pipe;
	for (struct record record; goes_on && placed_next(&scanner->placed, scanner->reader, &record);) {
		bool ends_round = record.type == RECORD_FINISHED_ROUND;
		if (ends_round && !scanner->header->events.len)
			continue;
		TRY_ALLOC(vec_push(&scanner->held, record));
		goes_on = !ends_round && !needs_resolver(&record);
	}
	TRY_ALLOC(!scanner->placed.failed);
	if (!scanner->header->events.len)
		return error_first(reader_finish(scanner->reader),
				   error_new("cannot read %s: it describes no event", scanner->path));
	source->same_kernel = header_may_be_of_this_kernel(scanner->header);
	return NULL;
}

static void join(struct scanner *scanner)
{
	if (scanner->lent)
		conveyor_return(scanner->conveyor, &MOVE(scanner->lent)->parcel);
	if (scanner->running) {
		conveyor_close(scanner->conveyor);
		pthread_join(scanner->thread, NULL);
	}
	scanner->running = false;
}

static void release_means(struct scanner *scanner)
{
	conveyor_free(MOVE(scanner->conveyor));
	unwinder_free(MOVE(scanner->resolver.unwinder));
	resolver_release(&scanner->resolver);
	deferral_release(&scanner->deferral);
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
	vec_release(&scanner->totals.by_event);
	machine_free(scanner->machine);
	reader_free(scanner->reader);
	free(scanner);
}

const struct header *scanner_header(const struct scanner *scanner)
{
	return scanner->header;
}

struct wick_error *scanner_start(struct scanner *scanner, const struct resolver_options *options,
				 const struct binary_search *search, const struct embedded *embedded)
{
	struct unwinder *unwinder = unwinder_new(scanner->machine, header_machine(scanner->header), search);
	TRY_ALLOC(unwinder);
	unwinder_use_embedded(unwinder, embedded);
	scanner->resolver = (struct resolver){ scanner->header,		scanner->machine,	   unwinder,
					       &scanner->totals.health, &scanner->totals.by_event, *options };
	scanner->machine->search = search;
	scanner->deferral = (struct deferral){ scanner->header, scanner->machine, add_paired, scanner };
	scanner->pairs = !options->keeps_deferred_apart && deferral_is_needed(scanner->header);
	scanner->delivers = !record_set_is_empty(&options->records) || options->is_unordered;
	reader_settle_header(scanner->reader);
	int code = pthread_create(&scanner->thread, NULL, scan, scanner);
	scanner->running = !code;
	return code ? error_from_errno(code, "cannot start a thread") : NULL;
}

struct batch *scanner_next(struct scanner *scanner)
{
	if (scanner->lent)
		conveyor_return(scanner->conveyor, &scanner->lent->parcel);
	return scanner->lent = (struct batch *)conveyor_receive(scanner->conveyor);
}

/* A record of the wrong size may well be the cause of what the reader has found afterwards. */
static struct wick_error *describe_malformed(const struct scanner *scanner, struct wick_error *later)
{
	AUTO(text_release) struct text first = { 0 };
	const char *name = record_type_name(scanner->first_malformed_type);
	if (scanner->first_malformed_offset)
		text_format(&first, "at offset %#" PRIx64 ": ", scanner->first_malformed_offset);
	text_format(&first, "%s (%u)", name ? name : "of type", scanner->first_malformed_type);
	if (later)
		text_format(&first, "; also: %s", error_message(later));
	error_free(later);
	return error_new(
		"cannot read all of %s: it is damaged: %" PRIu64
		" records are too short for their contents, or otherwise impossible; the first is %s",
		scanner->path, scanner->malformed, text_string(&first));
}

struct wick_error *scanner_stop(struct scanner *scanner)
{
	join(scanner);
	release_means(scanner);
	struct wick_error *damage = reader_finish(scanner->reader);
	if (scanner->malformed)
		damage = describe_malformed(scanner, damage);
	TRY(error_first(scanner->machine->catalog->failed ? error_no_memory() : NULL, damage));
	if (scanner->unwanted)
		return error_new("cannot read all of %s: the reading was broken off", scanner->path);
	return NULL;
}

const struct scan_totals *scanner_totals(const struct scanner *scanner)
{
	return &scanner->totals;
}

const struct machine *scanner_machine(const struct scanner *scanner)
{
	return scanner->machine;
}
