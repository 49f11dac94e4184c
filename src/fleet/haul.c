#include "fleet/haul.h"

#include <time.h>

#include "fleet/tables.h"
#include "model/chronology.h"
#include "tally/tally_count.h"

#define NS_PER_MS (NS_PER_SECOND / 1000)
/* Seventy years. perf's --off-cpu gives later times to its sums over the whole recording. */
#define LONGEST_TIME BIT(61)

enum {
	MARKING_SAMPLES = 8 /* so many tell one recording from another, if they have no times */
};

void haul_release(struct haul *haul)
{
	tally_release(&haul->tally);
	weighted_keys_release(&haul->cells);
}

/* A clock that was tied to the time of day long ago may have stood still since, or the time may have been
 * set. */
static bool agrees(uint64_t time, struct day_span known)
{
	return !known.end || (known.begin && time / NS_PER_MS + 1000 >= known.begin &&
			      time / NS_PER_MS <= known.end + 1000);
}

/* Few recordings tie their clock to the time of day. The others are taken to have ended with their file. */
static void set_clock(struct haul *haul, const struct header *header, struct day_span known)
{
	struct chronology times = chronology_of(header, NULL);
	int64_t by_file = header_latest_end(header);
	haul->latest = known.end     ? known.end * NS_PER_MS
		       : by_file > 0 ? (uint64_t)by_file
				     : (uint64_t)time(NULL) * NS_PER_SECOND;
	haul->last_time = times.last && times.last < LONGEST_TIME ? times.last : LONGEST_TIME;
	bool has_clock = !header_feature(header, FEATURE_CLOCK_DATA).failed &&
			 agrees((uint64_t)times.epoch + haul->last_time, known);
	haul->is_dated = has_clock || haul->last_time < LONGEST_TIME;
	haul->epoch = has_clock ? (uint64_t)times.epoch : haul->latest - haul->last_time;
}

/* What it yields is stored, so it is fixed for good. */
static uint64_t mix(uint64_t hash, uint64_t word)
{
	__extension__ unsigned __int128 product =
		(unsigned __int128)(hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return ((uint64_t)(product >> 64) ^ (uint64_t)product) + word;
}

/*
 * Stacks are left out, since they depend on the binaries that are at hand, and addresses on the file's form.
 */
static void identify(struct haul *haul, const struct sample *sample)
{
	const struct catalog *catalog = haul->tally.session->catalog;
	uint64_t hash = mix(mix(mix(1, sample->time), (uint32_t)catalog_task(catalog, sample->task)->tid),
			    sample->period);
	if (!sample->time)
		hash = mix(mix(hash, catalog_frame(catalog, sample->frame)->offset), haul->samples);
	haul->digest += hash;
	if (haul->samples++ < (sample->time ? 1 : MARKING_SAMPLES))
		haul->mark = haul->digest;
}

static bool see(void *context, const struct batch *batch, const struct sample *sample, uint32_t stack)
{
	struct haul *haul = context;
	if (haul->is_dated && sample->time && sample->time <= haul->last_time)
		haul->latest = haul->epoch + sample->time;
	uint64_t now = haul->latest / NS_PER_MS;
	haul->span.begin = haul->span.begin ? MIN(haul->span.begin, now) : now;
	haul->span.end = MAX(haul->span.end, now);
	identify(haul, sample);
	uint32_t key[] = { (uint32_t)(now / 1000 / BUCKET_SECONDS), stack };
	return weighted_keys_add(&haul->cells, key, ARRAY_LEN(key), sample_weight(batch, sample));
}

struct wick_error *haul_collect(struct haul *haul, struct session *session, struct day_span known)
{
	struct tally *tally = &haul->tally;
	set_clock(haul, session->header, known);
	haul->span = known.begin ? known : (struct day_span){ 0 };
	TRY(tally_start(tally, session,
			&(struct tally_options){ .by_comm = true,
						 .by_machine = true,
						 .chains = true,
						 .names = true,
						 .lines = true,
						 .cut_stacks = CUT_STACKS_JOIN,
						 .needs.all_inlines = true,
						 .watcher = { see, haul } }));
	bool counted = true;
	for (const struct batch *batch; counted && (batch = session_next(session));)
		counted = tally_count(tally, batch);
	TRY(session_finish(session));
	TRY_ALLOC(counted && tally_settle(tally) && weighted_keys_settle(&haul->cells));
	if (tally->counting.overflows)
		return error_new("%s is damaged: its periods add up to more than 64 bits can hold",
				 session->name);
	haul->mark = haul->samples ? haul->mark : mix(1, haul->span.begin);
	return NULL;
}
