/* Gives the timestamps of guests in a recording's trace the host's time: --vm-time-correlation. */
#pragma once

#include "inject/inject.h"
#include "pt/correlation.h"

/*
 * Of `inject`, it takes the input and what is about messages and signals. The input is replaced as a whole,
 * or stays as it was. Zero `out` first; it tells the offsets that were measured even after an error.
 */
MUST_CHECK struct wick_error *correlate_run(const struct inject_options *inject,
					    const struct correlation_options *options,
					    struct correlation *out);
