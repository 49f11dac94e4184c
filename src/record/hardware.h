/* The sections of a new recording's header that describe the processors and the memory. */
#pragma once

#include "kernel/seam.h"
#include "perfdata/header.h"

/* What the kernel does not tell is left out. */
MUST_CHECK struct wick_error *hardware_describe(struct header *header, const struct kernel *kernel);
