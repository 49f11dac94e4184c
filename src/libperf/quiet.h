/* Keeps the caller's signal handlers, which may call us, from finding a change half made. */
#pragma once

#include <signal.h>

#include "libperf/report.h"

struct quiet {
	bool is_needed;
	int saved_errno;
	sigset_t saved_mask;
};

static inline struct quiet quiet_begin(bool is_needed)
{
	struct quiet quiet = { is_needed, errno };
	sigset_t all;
	if (is_needed && !sigfillset(&all))
		pthread_sigmask(SIG_BLOCK, &all, &quiet.saved_mask);
	return quiet;
}

/* Passes on a result. errno is as it was, unless that is a negative errno. */
static inline int quiet_end(const struct quiet *quiet, int result)
{
	if (quiet->is_needed)
		pthread_sigmask(SIG_SETMASK, &quiet->saved_mask, NULL);
	errno = quiet->saved_errno;
	return with_errno(result);
}
