/* The events to count and where, ready to be opened. */
#pragma once

#include "stat/figures.h"
#include "stat/options.h"

/* Why an event is counted, if not because the user named it. */
struct purpose {
	const char *event;	     /* as figures call it, or NULL */
	const struct figure *figure; /* shown beside it, or NULL */
	bool is_dispensable;	     /* left out if the machine lacks it */
};

/* Zero it. */
struct agenda {
	struct event_specs specs;
	VEC(struct purpose) purposes; /* one for each spec */
	enum target_kind kind;
	struct event_target target;
	struct number_list processes; /* if there are any, their times stand for those of the threads */
	bool has_cgroups;
};

/* An error here is a mistake on the command line. Release the agenda even after one. */
MUST_CHECK struct wick_error *agenda_choose_events(struct agenda *agenda, const struct stat_options *options);
/* Finds the threads or CPUs, and completes the attrs. A command's process is added to the target later. */
MUST_CHECK struct wick_error *agenda_aim(struct agenda *agenda, const struct stat_options *options);
void agenda_release(struct agenda *agenda);
