/* A recording in, ordered and resolved samples out. Open it, start it, take every batch, finish it. */
#pragma once

#include "session/filter.h"
#include "session/scanner.h"

/* What the user said about the input. The session borrows it. */
struct session_options {
	const char *path;
	bool force;
	struct symbol_options symbols; /* the session fills in what it learns from the recording */
	struct filter_options filter;
	uint32_t max_frames; /* 0 for no limit */
	struct notifier notifier;
};

/* What a view needs of each sample. */
struct session_needs {
	bool chains, raw;
	bool names, lines;
};

struct session {
	const struct session_options *options;
	const struct header *header; /* not to be used between session_start and session_finish */
	struct catalog *catalog;
	struct scanner *scanner;
	struct symbolizer *symbolizer; /* from session_start on */
	struct filter filter;	       /* likewise */
	bool prefetches;
};

MUST_CHECK struct wick_error *session_open(const struct session_options *options, struct session **out);
void session_free(struct session *session);
DEFINE_DROP(session)

MUST_CHECK struct wick_error *session_start(struct session *session, struct session_needs needs);
/* The batch lives until the next call. NULL at the end. */
const struct batch *session_next(struct session *session);
/*
 * Ends the reading; frames can still be named. If the recording is damaged, this is where it is said:
 * a view shows what could be read, and then returns the error.
 */
MUST_CHECK struct wick_error *session_finish(struct session *session);
/* What a view returns, given what session_finish and its own work returned. Tells the health too. */
MUST_CHECK struct wick_error *session_conclude(struct session *session, struct wick_error *damage,
					       struct wick_error *own);
