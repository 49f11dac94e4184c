/* The frames that programs see: each of the catalog's is named once, and becomes one for each function. */
#pragma once

#include <perfwick/reader.h>

#include "session/session.h"

struct frame_list {
	const struct wick_frame **items;
	size_t len, cap;
};

/* Zero it and set the session, which must have started. */
struct frame_table {
	struct session *session;
	struct frame_list by_id;
	VEC(struct frame_run) runs;  /* by the catalog's id */
	VEC(const char *) build_ids; /* by module */
	struct interner functions;
	struct arena storage;
};

void frame_table_release(struct frame_table *table);
/* Replaces `stack` with that of the sample. Returns false when memory runs out. */
MUST_CHECK bool frame_table_spell(struct frame_table *table, const struct batch *batch,
				  const struct sample *sample, struct frame_list *stack);
