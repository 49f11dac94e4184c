/* perf writes the formats of tracepoints last, and opens no recording that lacks them. */
#pragma once

#include "inject/undecoded.h"

/*
 * If `header`, a copy of the source's, lacks them, it gets this kernel's where they are proven to be the
 * same, and else formats without fields.
 */
MUST_CHECK struct wick_error *lost_formats_supply(struct header *header, const struct undecoded *source,
						  const struct kernel *kernel,
						  const struct notifier *notifier);
