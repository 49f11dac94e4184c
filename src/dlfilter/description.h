/* A place in a module, in the form that plug-ins take. */
#pragma once

#include <perf/perf_dlfilter.h>

#include "symbol/symbolizer.h"

/* Leaves is_kernel_ip and what is about the sample zero. The strings live as long as the symbolizer. */
struct perf_dlfilter_al describe_for_plugin(struct symbolizer *symbolizer, const struct frame *place);
