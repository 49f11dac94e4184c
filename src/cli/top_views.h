/* Shows a running top in the browser or as text, until it or the user ends. */
#pragma once

#include "cli/browse.h"
#include "top/top.h"

struct top_view {
	struct report_options table;
	struct annotation_options annotation;
	double delay; /* in seconds */
	bool zeroes;
};

struct top_stage {
	struct top *top;	 /* started */
	struct display *display; /* NULL for text */
	int signals;		 /* readable when it is to end */
};

/* Stops the top, whatever happens. */
MUST_CHECK struct wick_error *top_view_run(struct top_view *view, const struct top_stage *stage);
