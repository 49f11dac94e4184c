/* The lines of `script` for records other than samples: --show-task-events and its kin. */
#pragma once

#include "script/script_origin.h"

/* Which to show. */
struct sideband_choice {
	bool tasks, mappings, switches, namespaces, cgroups, losses, rounds, bpf, text_pokes;
};

/* Zero it and set the first three fields. */
struct sideband_printer {
	struct session *session;
	struct origin_printer *origins;
	const struct field_plan *plan;
	struct record_set types;
	VEC(uint64_t) software_types; /* by recording: what its first software event's samples have */
};

/* Adds what it needs to `needs`, with which the session is to be started then. */
MUST_CHECK struct wick_error *sideband_printer_start(struct sideband_printer *printer,
						     const struct sideband_choice *choice,
						     struct session_needs *needs);
void sideband_printer_release(struct sideband_printer *printer);
/* Prints the record if it is of a chosen type. Returns false if it is too short for its contents. */
MUST_CHECK bool sideband_printer_print(struct sideband_printer *printer, const struct batch *batch,
				       const struct batch_record *kept, struct text *out);
