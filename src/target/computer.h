/* The sections of a new recording's header that describe the computer, and the command that made it. */
#pragma once

#include "kernel/seam.h"
#include "perfdata/header.h"

/* What the kernel does not tell is left out. The command line ends with NULL, and may be NULL. */
MUST_CHECK struct wick_error *computer_describe(struct header *header, const struct kernel *kernel,
						char *const *command_line);
