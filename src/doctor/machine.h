/* What this user can profile on this machine, found out by trying. */
#pragma once

#include <sys/resource.h>

#include "base/error.h"
#include "doctor/account.h"
#include "kernel/seam.h"

/* What the command line knows of the process. The strings may be NULL. */
struct machine_facts {
	const struct kernel *kernel;
	const char *store;
	const char *libc; /* the path of the C library */
	const char *debuginfod_urls;
	struct rlimit descriptors, lockable;
};

/* Adds a bad row only if nothing can be recorded at all. It changes nothing, and contacts no server. */
MUST_CHECK struct wick_error *doctor_examine_machine(const struct machine_facts *facts,
						     struct account *account);
