/* The options that say what is watched, and the signals and the status of a command that watches. */
#pragma once

#include <termios.h>

#include "cli/command.h"
#include "target/choice.h"
#include "target/workload.h"

/* Describes a struct target_options. */
extern const struct option_spec target_options[];

/* The operands, if there are any, are the command. */
MUST_CHECK struct wick_error *target_take_command(struct target_options *target,
						  struct invocation *invocation);

struct caught_signals {
	int fd;		      /* readable once one has come */
	sigset_t previous;    /* the mask from before, for a command to start with */
	struct termios modes; /* the terminal's, likewise */
	bool has_modes;
	int received;  /* the last one that was taken, or 0 */
	bool is_final; /* one of them was not Ctrl-C at a terminal, which reaches the command too */
};

/* Keeps the signals that end the watching, or that a failed write raises, from ending the process. */
MUST_CHECK struct wick_error *signals_catch(struct caught_signals *signals);
/* Returns whether one has come since the last call. */
bool signals_take(struct caught_signals *signals);
/* Returns the signal that asked for the end, or 0. */
int signals_release(struct caught_signals *signals);

/* Releases the signals and ends the command. Without an error, the invocation is to end as they did. */
MUST_CHECK struct wick_error *target_conclude(struct caught_signals *signals, struct workload *workload,
					      struct wick_error *error, struct invocation *invocation,
					      const struct notifier *notifier);
