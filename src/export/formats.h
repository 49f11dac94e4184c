/* What the writers of all formats share. */
#pragma once

#include "export/export.h"
#include "tally/tally.h"

struct export
{
	struct session *session;
	const char *event; /* as in the options */
	struct sink sink;
	/* The writer sets these. */
	VEC(struct weight) totals; /* by event, of the samples that pass the filters */
	struct wick_error *damage; /* of the finished session */
};

/* Each starts and finishes the session, and adds to the sink. */
MUST_CHECK struct wick_error *export_folded(struct export *export);
MUST_CHECK struct wick_error *export_pprof(struct export *export);
MUST_CHECK struct wick_error *export_firefox(struct export *export);
MUST_CHECK struct wick_error *export_speedscope(struct export *export);
MUST_CHECK struct wick_error *export_trace(struct export *export);
MUST_CHECK struct wick_error *export_jsonl(struct export *export);

/* Whether the user has asked for this event, or for all. */
bool export_wants(const struct export *export, const struct event *event);
/* The wanted event that makes the best profile, by the totals. */
const struct event *export_main_event(const struct export *export);
/* Tells of the others, if more wanted events than this one have samples. */
void export_tell_left_out(const struct export *export, const struct event *only);

/* What any format needs of the samples. */
struct session_needs export_needs(const struct export *export, bool lines);

/* For a format that sums: starts a tally with names, stacks and the filters on top of these options. */
MUST_CHECK struct wick_error *export_start_tally(struct export *export, struct tally *tally,
						 struct tally_options options);
/* Counts whatever batches are left, finishes the tally, and sets the totals and the damage. */
MUST_CHECK struct wick_error *export_finish_tally(struct export *export, struct tally *tally);

/* Adds to the totals. Returns false when memory runs out. */
static ALWAYS_INLINE MUST_CHECK bool export_count(struct export *export, const struct event *event,
						  struct weight weight)
{
	if (UNLIKELY(!vec_cover(&export->totals, event->index)))
		return false;
	weight_add(&export->totals.items[event->index], weight);
	return true;
}

static inline struct weight export_total(const struct export *export, const struct event *event)
{
	return event->index < export->totals.len ? export->totals.items[event->index] : (struct weight){ 0 };
}
