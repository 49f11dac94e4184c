/* One attempt to store a haul: its rows for the tables of samples and of pushes. */
#pragma once

#include "fleet/glossary.h"

/* Zero it and set what comes before `by_minute`. */
struct consignment {
	const struct haul *haul;
	const struct string_list *labels;
	struct row_home home;
	struct day_span span; /* the haul's samples are moved there, if that is not its own */
	uint64_t recording, series;
	uint32_t generation; /* of several attempts that were completed, the highest counts */
	uint64_t attempt;    /* random; with an event's index added, it is the part that has its samples */
	struct weighted_keys by_minute; /* by event and minute */
};

MUST_CHECK struct wick_error *consignment_send_samples(struct consignment *consignment,
						       const struct glossary *glossary,
						       struct clickhouse *server);
/* After that, makes them count. */
MUST_CHECK struct wick_error *consignment_commit(const struct consignment *consignment,
						 struct clickhouse *server);
void consignment_release(struct consignment *consignment);
