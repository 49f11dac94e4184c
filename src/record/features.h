/* The sections of a new recording's header that describe the computer and the run. */
#pragma once

#include "kernel/seam.h"
#include "perfdata/header.h"

/* `arguments` ends with NULL. */
MUST_CHECK struct wick_error *features_describe_host(struct header *header, const struct kernel *kernel,
						     char *const *arguments);
