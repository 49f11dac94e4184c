/* The scanner's own thread: from records to rounds, and from those to the intake. */
#include "session/scanner_state.h"

void scanner_advance(struct scanner *scanner, uint64_t position)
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
		scanner_advance(scanner, reader_position(scanner->reader));
	if (scanner->header->is_pipe)
		intake_send(&scanner->intake, true);
}

/* Returns the record's time, or 0. */
static ALWAYS_INLINE uint64_t count(struct scanner *scanner, const struct record *record)
{
	scanner->intake.totals.records.total++;
	if (LIKELY(record->type < RECORD_TYPE_LIMIT))
		scanner->intake.totals.records.by_type[record->type]++;
	const struct event *event = header_event_of_any(scanner->header, record);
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

/* Samples come in long runs, for which the reader need not be called. */
static void take_following_samples(struct scanner *scanner)
{
	struct cursor *unread = reader_samples_ahead(scanner->reader);
	if (!unread || unread->swap)
		return;
	struct cursor rest = { unread->pos, unread->end };
	uint64_t taken = 0;
	for (struct record record; record_take(&rest, &record) && record.type == PERF_RECORD_SAMPLE;
	     taken++) {
		const struct event *event = header_event_of(scanner->header, &record);
		uint64_t time = LIKELY(event) ? record_time(event, &record) : 0;
		if (UNLIKELY(!time || !order_add(&scanner->order, time, record.bytes)))
			break;
		unread->pos = rest.pos;
	}
	scanner->intake.totals.records.total += taken;
	scanner->intake.totals.records.by_type[PERF_RECORD_SAMPLE] += taken;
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
		     !scanner->intake.unwanted && reader_next(scanner->reader, &record);) {
			take(scanner, &record);
			if (record.type == PERF_RECORD_SAMPLE)
				take_following_samples(scanner);
		}
	}
	end_round(scanner, true);
	intake_send(&scanner->intake, false);
}

void *scanner_run(void *context)
{
	struct scanner *scanner = context;
	if (scanner->is_live)
		scan_live(scanner);
	else
		scan_recording(scanner);
	conveyor_close(scanner->intake.conveyor);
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
