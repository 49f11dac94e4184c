/* The records with which a pipe says what a file says in its header. */
#pragma once

#include "perfdata/header.h"

MUST_CHECK struct wick_error *pipe_start_put(struct text *out, const struct header *header,
					     uint32_t attr_size);

/* A pipe states no size, so ours promise at their start that they will mark their end. */
enum pipe_mark {
	PIPE_WILL_END = 1,
	PIPE_END,
};

void pipe_mark_put(struct text *out, enum pipe_mark mark);
bool record_is_pipe_mark(const struct record *record, enum pipe_mark mark);
