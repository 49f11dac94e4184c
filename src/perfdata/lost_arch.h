/* perf states the architecture only at the end of a file, and stacks cannot be unwound without it. */
#pragma once

#include "perfdata/header.h"

/* If the header lacks it, tells it by the registers that come with copies of the stack. */
MUST_CHECK struct wick_error *header_restore_arch(struct header *header);
