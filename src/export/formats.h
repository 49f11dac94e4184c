/* What the writers of all formats share. */
#pragma once

#include "export/export.h"
#include "view/tally.h"

struct export
{
	struct session *session;
	const char *event; /* as in the options */
	struct sink sink;
	struct tally tally;	   /* for the writer's use */
	struct wick_error *damage; /* of the finished session */
	bool has_samples;	   /* the writer sets it */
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
/* Tells of the others, if the tally has samples of more wanted events than `only`. */
void export_tell_left_out(const struct export *export, const struct event *only);
/* The wanted event that makes the best profile. The tally must be finished. */
const struct event *export_main_event(const struct export *export);

/* Starts the tally, with names, stacks and the filters on top of these options. */
MUST_CHECK struct wick_error *export_start(struct export *export, struct tally_options options);
/* Counts whatever batches are left, and finishes the tally. */
MUST_CHECK struct wick_error *export_finish(struct export *export);

/* Whether an event's periods are nanoseconds. */
static inline bool event_is_timed(const struct event *event)
{
	return attr_is_clock(&event->attr);
}
