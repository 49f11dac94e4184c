/* The first look at a fresh recording: its hottest functions, its health, and a flame graph. */
#pragma once

#include "flame/flame.h"

/* Of a command, in nanoseconds. */
struct lifetime {
	uint64_t elapsed, on_cpu;
};

struct overview_options {
	const char *page;	       /* where the flame graph goes */
	const struct health *recorded; /* what the recorder counted */
	size_t width;		       /* of a line, in characters */
	struct page_options contents;
	struct lifetime lifetime; /* zero if it is not known, or if waits were recorded */
};

/* Takes a session that is open and not yet started. */
MUST_CHECK struct wick_error *overview_print(struct session *session, const struct overview_options *options,
					     struct sink *sink);
