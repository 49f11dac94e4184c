/* Recordings in, ordered and resolved samples out: open it, start it, take every batch, finish it. */
#pragma once

#include "pt/itrace.h"
#include "session/aggregate.h"
#include "session/filter.h"
#include "session/merged_header.h"
#include "session/scanner.h"
#include "session/screen.h"
#include "symbol/device_symbols.h"

/* What the user said about the input. The session borrows it. */
struct session_options {
	VEC(const char *) paths; /* at least one; several are read in turn, as one recording */
	bool force;
	bool wall;	  /* see wall.h */
	bool has_account; /* the view tells what the samples lack, from the kernel's account of the program */
	struct symbol_options symbols; /* the session fills in what it learns from the recordings */
	struct filter_options filter;
	struct screen *screen; /* or NULL */
	struct itrace_options itrace;
	uint32_t max_frames;	    /* 0 for no limit */
	enum cut_stacks cut_stacks; /* in place of the view's own choice */
	struct notifier notifier;
	const int *descriptors;	     /* NULL, or one for each path, as for reader_open_from */
	struct aggregate *aggregate; /* NULL, or what is read in place of any paths */
};

/* What a view needs of each sample. */
struct session_needs {
	bool chains, raw;
	enum cut_stacks cut_stacks;
	bool names, lines;
	bool all_inlines;	   /* even without chains, and whatever the user said */
	bool tells_apart;	   /* the recordings are compared, and not added up */
	bool deferred_apart;	   /* deferred chains come as entries of their own */
	bool branches;		   /* the frames of branch stacks; it implies `raw` */
	bool code, call_depths;	   /* as in struct sample_flow */
	struct record_set records; /* these come as they are, each in its place among the samples */
	bool positions;		   /* those say where they are in the input */
	bool unordered;		   /* everything takes effect and comes in the order of the input */
	bool scanners;		   /* the view looks at each recording's scanner and unread parts */
	bool screens_itself;	   /* no sample is left out, and the view calls screen_passes for each */
};

struct recording {
	const char *path;
	const struct header *header; /* not to be used between session_start and session_finish */
	struct scanner *scanner;     /* NULL for sums */
	struct time_ranges times;
	struct event_map events; /* empty if it is the only recording */
};

struct session {
	const struct session_options *options;
	char *name; /* of all the recordings, for messages */
	VEC(struct recording) recordings;
	/*
	 * That of the only recording, or else the events of all and nothing more. Not to be used between
	 * session_start and session_finish.
	 */
	const struct header *header;
	struct catalog *catalog;
	struct symbolizer *symbolizer; /* from session_start on */
	struct filter filter;	       /* likewise */
	struct scan_totals totals;     /* from session_finish on */
	uint32_t current;	       /* the recording that the latest batch came from */
	struct screen *screen;	       /* that of the options, from session_start to session_finish */
	struct diagnosis diagnosis;    /* the view's thread may add to it until session_conclude */

	struct header merged;
	struct event_map leads; /* by the index of an event of `header`; empty unless some count as others */
	struct embedded embedded;
	struct device_symbols device;
	struct resolver_options resolving;
	struct aggregate_reader summed;
	struct frame_counts frame_counts;
	struct wick_error *damage, *screen_failure;
	bool sifts, prefetches, is_scanning, is_examined;
};

MUST_CHECK struct wick_error *session_open(const struct session_options *options, struct session **out);
void session_free(struct session *session);
DEFINE_DROP(session)

/* Sums have lost the numbers of their threads and CPUs. */
static inline bool session_has_task_numbers(const struct session *session)
{
	return !session->options->aggregate;
}

/* Whether the event's samples count as another's. */
static inline bool session_hides_event(const struct session *session, const struct event *event)
{
	return event->index < session->leads.len && session->leads.items[event->index] != event;
}

/* Before the start: the samples that each kind of core took of an event are to count as one event's. */
MUST_CHECK struct wick_error *session_merge_cores(struct session *session);
MUST_CHECK struct wick_error *session_start(struct session *session, struct session_needs needs);
/* The batch lives until the next call. NULL at the end. */
const struct batch *session_next(struct session *session);
/* Whether symbols are being loaded on another CPU, so that naming a frame may have to wait. */
bool session_is_loading(struct session *session);
/* The batch that session_next will return after `skipped` others, or NULL if that cannot be told yet. */
const struct batch *session_peek(struct session *session, unsigned skipped);
/*
 * Ends the reading; frames can still be named. If a recording is damaged, this is where it is said:
 * a view shows what could be read, and then returns the error.
 */
MUST_CHECK struct wick_error *session_finish(struct session *session);
/* Adds to the diagnosis all that the finished session knows. Only the first call does anything. */
void session_examine(struct session *session);
/* Roughly how many programs ran, once the scanners have stopped. */
uint64_t session_process_count(const struct session *session);
/* What a view returns, given what session_finish and its own work returned. Tells the health too. */
MUST_CHECK struct wick_error *session_conclude(struct session *session, struct wick_error *damage,
					       struct wick_error *own);
