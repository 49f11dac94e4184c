/* The first look at a fresh recording: its hottest functions, its health, and a flame graph. */
#pragma once

#include "flame/blind_spots.h"
#include "flame/flame.h"

struct overview_options {
	const char *page;	       /* where the flame graph goes */
	const struct health *recorded; /* what the recorder counted */
	size_t width;		       /* of a line, in characters */
	struct page_options contents;
	struct lifetime lifetime;
};

/* Takes a session that is open and not yet started. */
MUST_CHECK struct wick_error *overview_print(struct session *session, const struct overview_options *options,
					     struct sink *sink);
