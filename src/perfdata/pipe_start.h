/* The records with which a pipe says what a file says in its header. */
#pragma once

#include "perfdata/header.h"

MUST_CHECK struct wick_error *pipe_start_put(struct text *out, const struct header *header,
					     uint32_t attr_size);
