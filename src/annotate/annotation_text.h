/* One listing as text. */
#pragma once

#include "annotate/annotation.h"
#include "perfdata/event_groups.h"
#include "tally/tally.h"

struct annotation_text {
	const struct annotation_options *options;
	const struct tally *tally;
	struct event_group events; /* one for each column */
	const struct listing *listing;
	struct text *out;
};

void annotation_text_add(const struct annotation_text *text);
