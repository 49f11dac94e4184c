/* Events as users name them: "cycles:up,cpu-clock,r1a8". */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "perfdata/attr.h"

struct event_spec {
	struct event_attr attr;
	char *name;
	bool states_levels; /* the user said whether to count the kernel, so no fallback changes that */
	bool most_precise;  /* lower the precision until the kernel accepts it */
	bool is_default;    /* the user named no event, so a clock may stand in for this one */
};

struct event_specs {
	struct event_spec *items;
	size_t len, cap;
};

/* Appends the events of a comma-separated list. */
MUST_CHECK struct wick_error *event_specs_parse(struct event_specs *specs, const char *list);
void event_specs_release(struct event_specs *specs);

/* Gives the event a new name, or the old one with another modifier. */
MUST_CHECK struct wick_error *event_spec_rename(struct event_spec *spec, const char *name,
						const char *modifier);
