/*
 * The pushes that a selection takes in. All later queries go by this list, so a push that is completed
 * meanwhile is left out whole, and the list says how many samples they must find.
 */
#pragma once

#include "fleet/selection.h"
#include "fleet/tables.h"
#include "session/intake.h"
#include "session/merged_header.h"

/* One event of one push. */
struct roll_part {
	uint64_t id, host, recording;
	uint64_t samples, milliseconds; /* within the selection's times */
	uint32_t event;			/* among those of the header */
};

/* Zero it. */
struct roll {
	struct header header;
	struct scan_totals totals; /* of the pushes as a whole, even where they reach beyond those times */
	VEC(struct roll_part) parts;
	struct text series; /* rows of one UInt64 */
	uint16_t first_date, last_date;
	uint64_t samples;

	uint64_t layout; /* of the events that `map` is for */
	struct event_map map;
	struct wick_error *failure;
};

MUST_CHECK struct wick_error *roll_call(struct roll *roll, struct clickhouse *server,
					const struct fleet_settings *settings,
					const struct fleet_selection *selection);
void roll_release(struct roll *roll);
