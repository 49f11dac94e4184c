/* Which fields `script` prints for each kind of event: the defaults, and the arguments of -F. */
#pragma once

#include "perfdata/header.h"

enum script_field {
	FIELD_COMM = 1 << 0,
	FIELD_PID = 1 << 1,
	FIELD_TID = 1 << 2,
	FIELD_CPU = 1 << 3,
	FIELD_MISC = 1 << 4,
	FIELD_TIME = 1 << 5,
	FIELD_PERIOD = 1 << 6,
	FIELD_EVENT = 1 << 7,
	FIELD_ADDR = 1 << 8,
	FIELD_WEIGHT = 1 << 9,
	FIELD_INS_LAT = 1 << 10,
	FIELD_RETIRE_LAT = 1 << 11,
	FIELD_IP = 1 << 12,
	FIELD_SYM = 1 << 13,
	FIELD_SYMOFF = 1 << 14,
	FIELD_DSO = 1 << 15,
	FIELD_DSOFF = 1 << 16,
	FIELD_SRCLINE = 1 << 17,
	FIELD_IREGS = 1 << 18,
	FIELD_UREGS = 1 << 19,
	FIELD_PHYS_ADDR = 1 << 20,
	FIELD_DATA_PAGE_SIZE = 1 << 21,
	FIELD_CODE_PAGE_SIZE = 1 << 22,
	FIELD_TRACE = 1 << 23,
	FIELD_TOD = 1 << 24,
	FIELD_DATA_SRC = 1 << 25,
	FIELD_CGROUP = 1 << 26,
	FIELD_BRSTACK = 1 << 27,
	FIELD_BRSTACKSYM = 1 << 28,
	FIELD_BRSTACKOFF = 1 << 29,
	FIELDS_OF_BRANCHES = FIELD_BRSTACK | FIELD_BRSTACKSYM | FIELD_BRSTACKOFF,
	FIELDS_OF_MEMORY = FIELD_ADDR | FIELD_DATA_SRC | FIELD_WEIGHT | FIELD_INS_LAT | FIELD_RETIRE_LAT |
			   FIELD_PHYS_ADDR | FIELD_DATA_PAGE_SIZE | FIELD_CODE_PAGE_SIZE,
	/* Those that only the raw record has. */
	FIELDS_OF_RECORD = FIELDS_OF_MEMORY | FIELDS_OF_BRANCHES | FIELD_IREGS | FIELD_UREGS | FIELD_TRACE |
			   FIELD_CGROUP,
};

/* The kernel's event types, and one for all others. */
enum {
	EVENT_KINDS = PERF_TYPE_MAX + 2
};

/* A zeroed choice stands for the defaults. */
struct script_fields {
	struct field_choice {
		unsigned added, removed;
		bool replaces_defaults;
	} kinds[EVENT_KINDS];
};

/* "[KIND:]a,b" replaces the fields, and "[KIND:]+a,-b" changes them. */
MUST_CHECK struct wick_error *script_fields_parse(struct script_fields *choice, const char *text);
/* Those of the chosen fields that the event's samples have. Of the forms of a branch stack it has one. */
unsigned script_fields_of(const struct script_fields *choice, const struct event *event, bool shows_chains);
/* Fails if the user asked for a field that cannot be printed for this event. */
MUST_CHECK struct wick_error *script_fields_check(const struct script_fields *choice,
						  const struct event *event);
