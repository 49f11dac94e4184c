/* The stacks of a haul under the ids that every host gives them, and the rows that explain those. */
#pragma once

#include "fleet/frames.h"
#include "fleet/haul.h"
#include "fleet/tables.h"

/* Zero it and set the first four fields. It must not move. */
struct glossary {
	const struct tally *tally;
	struct row_home home;
	uint64_t series;
	/* What the server has been sent already, and needs no row. It is added to, as if all will arrive. */
	struct idmap *sent;

	VEC(uint64_t) ids; /* by the tally's stack */
	struct insertion binaries, frames, stacks;

	VEC(uint64_t) binary_by_module;
	VEC(struct fleet_frame) by_frame;
	struct frame_names names;
	struct text body;
	bool failed;
};

MUST_CHECK struct wick_error *glossary_make(struct glossary *glossary);
MUST_CHECK struct wick_error *glossary_send(struct glossary *glossary, struct clickhouse *server);
void glossary_release(struct glossary *glossary);
