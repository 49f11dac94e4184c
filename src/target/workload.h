/* The command under observation: forked first, so that events can be attached, and started later. */
#pragma once

#include <signal.h>
#include <sys/resource.h>

#include "base/error.h"

struct workload {
	pid_t pid;   /* 0 when there is no process */
	int channel; /* carries the word to start, and then the reason for not starting */
	int handle;  /* readable once the process has ended; -1 where the kernel has no such thing */
	const char *name;
	int status;	       /* as from waitpid, once `pid` is 0 again */
	struct rusage usage;   /* likewise */
	uint64_t began, ended; /* by clock_now: when it was launched, and when it was seen to have ended */
};

#define WORKLOAD_INIT ((struct workload){ .channel = -1, .handle = -1 })

/* The command starts with `signal_mask`, and writes to standard error if standard output is taken. */
MUST_CHECK struct wick_error *workload_fork(struct workload *workload, char *const *command,
					    const sigset_t *signal_mask, bool stdout_is_taken);
MUST_CHECK struct wick_error *workload_start(struct workload *workload);
/* The two halves of that. The second waits for the exec, which wakes the caller beside the new program. */
MUST_CHECK struct wick_error *workload_launch(struct workload *workload);
MUST_CHECK struct wick_error *workload_confirm(struct workload *workload);
bool workload_has_ended(struct workload *workload);
void workload_wait(struct workload *workload);
/* Whether what a terminal sends to us goes to the command too. */
bool workload_shares_signals(const struct workload *workload);
/* Returns when the command has ended or `fd` is readable. It needs the `handle`. */
void workload_wait_unless(const struct workload *workload, int fd);
/* Asks a process that still runs to end, and waits until it has. */
void workload_end(struct workload *workload);
/* Waits a moment for a command that may be acting on a signal of its own. */
void workload_allow_time(const struct workload *workload);
