/* Counts events over one run or several, and prints the counts. */
#pragma once

#include "base/file.h"
#include "stat/agenda.h"
#include "target/control.h"
#include "target/workload.h"

enum interruption {
	INTERRUPTION_NONE,
	INTERRUPTION_SHARED, /* the command had the signal too, and may take its time or carry on */
	INTERRUPTION_FINAL,
};

/* How the caller steers the counting. */
struct stat_steering {
	int wakeup; /* -1, or readable when `ask` has news; that must drain it, and never wait */
	enum interruption (*ask)(void *context);
	void *context;
	sigset_t signal_mask; /* for commands to start with */
	struct control *control;
};

/* `output` is NULL to print nothing. `status` is the last command's, as from waitpid. */
MUST_CHECK struct wick_error *stat_count(const struct stat_options *options, struct agenda *agenda,
					 const struct stat_steering *steering, struct sink *output,
					 int *status);
