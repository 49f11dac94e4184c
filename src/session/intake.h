/* Takes a recording's records in their final order: applies the side-band ones, and fills batches. */
#pragma once

#include "perfdata/reader.h"
#include "pt/outlet.h"
#include "session/order.h"
#include "session/resolver.h"

/* How many records of each type there were, in the order of the types. */
struct record_counts {
	uint64_t total;
	uint64_t by_type[RECORD_TYPE_LIMIT];
};

/* What is known once the scanner has stopped. It lives as long as the scanner. */
struct scan_totals {
	struct record_counts records;
	struct health health;
	struct event_totals by_event;
};

/* Zero it and set the first three fields, which are borrowed. */
struct intake {
	const struct reader *reader;
	const struct header *header;
	struct machine *machine;

	struct resolver resolver;
	struct deferral deferral;
	bool pairs;    /* samples with their deferred records */
	bool delivers; /* records, or samples out of order */
	struct conveyor *conveyor;
	struct batch *filling;
	bool unwanted; /* no more batches are taken */

	struct scan_totals totals;
	uint64_t malformed;
	uint32_t first_malformed_type;
	uint64_t first_malformed_offset; /* or 0 */
};

static inline bool record_makes_samples(const struct record *record)
{
	return record->type == PERF_RECORD_SAMPLE || record->type == RECORD_CALLCHAIN_DEFERRED;
}

/* Returns false when memory runs out. */
MUST_CHECK bool intake_prepare(struct intake *intake);
/* Before this, it takes only records that make no samples. It takes over the unwinder. */
void intake_start(struct intake *intake, const struct resolver_options *options, struct unwinder *unwinder);
/* So far. */
struct health intake_health(const struct intake *intake);
/* Frees all but the totals. */
void intake_release_means(struct intake *intake);

void intake_apply(struct intake *intake, const struct record *record);
/* The same, and passes the record on if the view has asked for its kind. */
void intake_apply_and_deliver(struct intake *intake, const struct record *record);
void intake_apply_all(struct intake *intake, struct timed_records ready);
/* Takes the samples of a trace, and its errors if the view has asked for those. */
struct trace_outlet intake_outlet(struct intake *intake);
/* Sends the batch that is being filled, if there is one. */
void intake_send(struct intake *intake, bool is_pause);

/* The error for the malformed records, if any, joined with `later`, which it takes over and which may be
 * NULL. */
MUST_CHECK struct wick_error *intake_damage(const struct intake *intake, const char *path,
					    struct wick_error *later);
