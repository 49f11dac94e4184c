#include "session/intake.h"

#include <inttypes.h>

#include "session/details.h"
#include "session/placed.h"
#include "session/traced.h"

/* A batch should stay in the cache on its way. Enough of them may wait to bridge the loading of symbols. */
enum {
	BATCH_SAMPLES = 2048,
	BATCH_LINKS = 16384,
	BATCH_RAW = 1 << 18,
	BATCH_MAPPINGS = 16384,
	MAX_BATCHES = 96,
	USUAL_CHAIN = 1024 /* links, at most */
};
#define MOST_WAITING MIB(12)

static void batch_release(struct parcel *parcel)
{
	struct batch *batch = (struct batch *)parcel;
	vec_release(&batch->samples);
	vec_release(&batch->links);
	vec_release(&batch->details);
	vec_release(&batch->flows);
	vec_release(&batch->branches);
	vec_release(&batch->records);
	surroundings_clear(&batch->surroundings);
	vec_release(&batch->surroundings.all);
	text_release(&batch->raw);
}

void intake_send(struct intake *intake, bool is_pause)
{
	struct batch *batch = MOVE(intake->filling);
	if (!batch)
		return;
	resolver_finish_batch(&intake->resolver, batch);
	batch->swap = intake->header->swap;
	batch->is_pause = is_pause;
	batch->frame_count = intake->machine->catalog->frames.count;
	if (intake->machine->catalog->failed) {
		batch->samples.len = batch->records.len = 0;
		intake->unwanted = true;
	}
	batch->parcel.weight = batch->samples.len * sizeof(struct sample) +
			       batch->links.len * sizeof(struct chain_link) + batch->raw.len;
	conveyor_send(intake->conveyor, &batch->parcel);
}

static bool start_batch(struct intake *intake)
{
	struct batch *batch = intake->filling = (struct batch *)conveyor_take_empty(intake->conveyor);
	intake->unwanted |= !batch;
	if (!batch)
		return false;
	batch->samples.len = batch->links.len = batch->raw.len = 0;
	batch->details.len = batch->flows.len = batch->branches.len = batch->records.len = 0;
	/* Growing bit by bit would copy, and leave the smaller blocks behind. */
	intake->machine->catalog->failed |=
		!vec_reserve(&batch->samples, BATCH_SAMPLES) ||
		!vec_reserve(&batch->links, intake->resolver.options.chains ? BATCH_LINKS + USUAL_CHAIN : 0);
	surroundings_clear(&batch->surroundings);
	batch->surroundings.is_wanted = intake->resolver.options.surroundings;
	return true;
}

/* NULL if no more are wanted. */
static ALWAYS_INLINE struct batch *batch_to_fill(struct intake *intake)
{
	return LIKELY(intake->filling) || start_batch(intake) ? intake->filling : NULL;
}

static void note_malformed(struct intake *intake, const struct record *record)
{
	if (intake->malformed++)
		return;
	intake->first_malformed_type = record->type;
	intake->first_malformed_offset = reader_offset_of(intake->reader, record);
}

static ALWAYS_INLINE void note_added(struct intake *intake, const struct record *record, bool is_sound)
{
	const struct batch *batch = intake->filling;
	if (UNLIKELY(!is_sound))
		note_malformed(intake, record);
	if (batch->samples.len >= BATCH_SAMPLES || batch->links.len >= BATCH_LINKS ||
	    batch->raw.len >= BATCH_RAW)
		intake_send(intake, false);
}

static void add_paired(void *context, const struct paired_sample *sample)
{
	struct intake *intake = context;
	if (batch_to_fill(intake))
		note_added(intake, sample->record,
			   resolver_add_paired(&intake->resolver, sample, intake->filling));
}

static ALWAYS_INLINE void apply_sample(struct intake *intake, const struct record *record)
{
	const struct event *event = header_event_of(intake->header, record);
	if (UNLIKELY(!event))
		intake->totals.health.orphans++;
	else if (UNLIKELY(intake->pairs))
		deferral_take(&intake->deferral, event, record);
	else if (batch_to_fill(intake))
		note_added(intake, record, resolver_add(&intake->resolver, event, record, intake->filling));
}

static void apply_to_deferred_chains(struct intake *intake, const struct record *record)
{
	const struct event *event = header_event_of_any(intake->header, record);
	if (event && record->type == RECORD_CALLCHAIN_DEFERRED && batch_to_fill(intake))
		note_added(intake, record,
			   resolver_add_deferred(&intake->resolver, event, record, intake->filling));
	if (event && intake->pairs)
		deferral_take(&intake->deferral, event, record);
}

/* A screen sees the mappings as they were, and the modules that are in them. */
static void protect_surroundings(struct intake *intake, const struct record *record)
{
	bool changes_modules = record->type == RECORD_BUILD_ID;
	if (changes_modules || (intake->filling && intake->filling->surroundings.mappings >= BATCH_MAPPINGS))
		intake_send(intake, false);
	if (changes_modules)
		conveyor_await_all(intake->conveyor);
}

static void apply_other(struct intake *intake, const struct record *record)
{
	struct scan_totals *totals = &intake->totals;
	uint64_t lost_before = totals->health.lost_samples;
	health_note(&totals->health, intake->header, record);
	const struct event *event =
		totals->health.lost_samples > lost_before ? header_event_of(intake->header, record) : NULL;
	if (event && vec_cover(&totals->by_event, event->index))
		totals->by_event.items[event->index].lost += totals->health.lost_samples - lost_before;
	if (UNLIKELY(intake->resolver.options.surroundings))
		protect_surroundings(intake, record);
	if (intake->resolver.unwinder)
		unwinder_note(intake->resolver.unwinder, record);
	if (!machine_apply(intake->machine, record))
		note_malformed(intake, record);
	if (intake->pairs || record->type == RECORD_CALLCHAIN_DEFERRED)
		apply_to_deferred_chains(intake, record);
}

static ALWAYS_INLINE void apply(struct intake *intake, const struct record *record)
{
	if (LIKELY(record->type == PERF_RECORD_SAMPLE))
		apply_sample(intake, record);
	else
		apply_other(intake, record);
}

static void deliver(struct intake *intake, const struct record *record)
{
	const struct resolver_options *options = &intake->resolver.options;
	if (!record_set_has(&options->records, record->type) || !batch_to_fill(intake))
		return;
	const struct event *event = header_event_of_any(intake->header, record);
	details_add_record(intake->machine, event, record, options->positions ? placed_position(record) : 0,
			   intake->filling);
	if (record->type == RECORD_AUXTRACE && options->positions)
		details_add_trace(intake->machine->catalog, intake->reader, intake->filling);
	note_added(intake, record, true);
}

/* A record precedes the samples that are made of it. */
void intake_apply_and_deliver(struct intake *intake, const struct record *record)
{
	if (record_makes_samples(record))
		deliver(intake, record);
	apply(intake, record);
	if (!record_makes_samples(record))
		deliver(intake, record);
}

void intake_apply(struct intake *intake, const struct record *record)
{
	apply(intake, record);
}

/* Each word that unwinding reads from a copy of a stack leads to the next, so each would wait for memory. */
static ALWAYS_INLINE void prefetch_if_large(struct record record)
{
	if (UNLIKELY(record.size > KIB(2)))
		for (size_t at = 0; at < MIN(record.size, KIB(9)); at += 64)
			__builtin_prefetch(record.bytes + at);
}

/* Returns how many of the records it has applied. */
static size_t apply_bare_run(struct intake *intake, const struct timed_record *records, size_t count)
{
	struct record first = record_at(records->bytes, intake->header->swap);
	const struct event *event =
		first.type == PERF_RECORD_SAMPLE ? header_event_of(intake->header, &first) : NULL;
	if (!event || !resolver_is_bare(&intake->resolver, event) || !batch_to_fill(intake))
		return 0;
	size_t room = BATCH_SAMPLES - MIN(intake->filling->samples.len, BATCH_SAMPLES);
	size_t taken =
		resolver_add_bare(&intake->resolver, event, records, MIN(count, room), intake->filling);
	note_added(intake, NULL, true);
	return taken;
}

static bool has_bare_runs(const struct intake *intake)
{
	if (!intake->resolver.header)
		return false; /* these records are being read ahead of the start */
	vec_each(event, &intake->header->events)
		if (resolver_is_bare(&intake->resolver, *event))
			return !intake->delivers && !intake->pairs;
	return false;
}

void intake_apply_all(struct intake *intake, struct timed_records ready)
{
	bool looks_for_runs = has_bare_runs(intake);
	for (size_t i = 0, taken; i < ready.len && !intake->unwanted; i += MAX(taken, 1)) {
		if ((taken = looks_for_runs ? apply_bare_run(intake, ready.items + i, ready.len - i) : 0))
			continue;
		if (i + PREFETCH_DISTANCE < ready.len)
			__builtin_prefetch(ready.items[i + PREFETCH_DISTANCE].bytes);
		struct record record = record_at(ready.items[i].bytes, intake->header->swap);
		if (i + 1 < ready.len && intake->resolver.options.chains)
			prefetch_if_large(record_at(ready.items[i + 1].bytes, intake->header->swap));
		if (UNLIKELY(intake->delivers))
			intake_apply_and_deliver(intake, &record);
		else
			apply(intake, &record);
	}
}

static void take_traced(void *context, const struct traced_sample *sample)
{
	struct intake *intake = context;
	if (!batch_to_fill(intake))
		return;
	resolver_add_traced(&intake->resolver, sample, intake->filling);
	note_added(intake, NULL, true);
}

static void take_trace_error(void *intake, const struct record *record)
{
	deliver(intake, record);
}

struct trace_outlet intake_outlet(struct intake *intake)
{
	const struct resolver_options *options = &intake->resolver.options;
	return (struct trace_outlet){ take_traced,	 take_trace_error, intake,
				      &intake->unwanted, options->raw,	   options->call_depths };
}

bool intake_prepare(struct intake *intake)
{
	intake->conveyor = conveyor_new(sizeof(struct batch), MAX_BATCHES, batch_release);
	if (intake->conveyor)
		conveyor_limit_weight(intake->conveyor, MOST_WAITING);
	return intake->conveyor;
}

void intake_start(struct intake *intake, const struct resolver_options *options, struct unwinder *unwinder)
{
	intake->resolver = (struct resolver){ intake->header,	      intake->machine,		unwinder,
					      &intake->totals.health, &intake->totals.by_event, *options };
	intake->deferral = (struct deferral){ intake->header, intake->machine, add_paired, intake };
	intake->pairs = !options->keeps_deferred_apart && deferral_is_needed(intake->header);
	intake->delivers = !record_set_is_empty(&options->records) || options->is_unordered;
}

/* Once its means are released it has no unwinder, and has judged its chains already. */
struct health intake_health(const struct intake *intake)
{
	struct health health = intake->totals.health;
	health.first_samples = intake->totals.by_event.len ? intake->totals.by_event.items->samples : 0;
	if (intake->resolver.unwinder)
		survey_judge(&intake->resolver.survey, *intake->machine->search,
			     health.without_frame_pointers);
	return health;
}

void intake_release_means(struct intake *intake)
{
	conveyor_free(MOVE(intake->conveyor));
	intake->totals.health = intake_health(intake);
	unwinder_free(MOVE(intake->resolver.unwinder));
	resolver_release(&intake->resolver);
	deferral_release(&intake->deferral);
}

/* A record of the wrong size may well be the cause of what the reader has found afterwards. */
struct wick_error *intake_damage(const struct intake *intake, const char *path, struct wick_error *later)
{
	if (!intake->malformed)
		return later;
	AUTO(text_release) struct text first = { 0 };
	const char *name = record_type_name(intake->first_malformed_type);
	if (intake->first_malformed_offset)
		text_format(&first, "at offset %#" PRIx64 ": ", intake->first_malformed_offset);
	text_format(&first, "%s (%u)", name ? name : "of type", intake->first_malformed_type);
	if (later)
		text_format(&first, "; also: %s", error_message(later));
	error_free(later);
	return error_new(
		"cannot read all of %s: it is damaged: %" PRIu64
		" records are too short for their contents, or otherwise impossible; the first is %s",
		path, intake->malformed, text_string(&first));
}
