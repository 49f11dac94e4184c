/* What tests need of the counters beyond the public calls. */
#pragma once

#include <perfwick/counters.h>

#include "base/macros.h"
#include "kernel/seam.h"

/* wick_counters_open with any kernel, which is borrowed. */
MUST_CHECK struct wick_error *counters_open(const struct kernel *kernel, const char *events,
					    const struct wick_counters_opts *given,
					    struct wick_counters **out);
