/* The threads, CPUs or parts of the machine that are counted apart. */
#pragma once

#include "perfdata/stat_records.h"
#include "perfdata/topology.h"
#include "stat/meters.h"

struct place {
	const char *name;	/* such as "S0-D0-C3"; of a thread its name, and of a CPU its core's */
	int32_t number;		/* of a thread or a CPU */
	uint32_t first_of_core; /* of a CPU: the place at which events with the term percore gather */
};

/* Zero it. There is always at least one place. */
struct places {
	enum grouping grouping;
	VEC(struct place) all;
	VEC(uint32_t) by_cpu;
	struct arena names;
};

/* What a recording says of its threads and CPUs. It knows no clusters, caches or nodes. */
struct recorded_site {
	const struct stat_state *state;
	struct topology topology;
};

/* `site` is NULL for this machine. */
MUST_CHECK struct wick_error *places_find(struct places *places, const struct meters *meters,
					  const struct stat_layout *layout, const struct recorded_site *site);
/* An index, or UINT32_MAX if the meter belongs to none, as one of the whole machine does among threads. */
uint32_t place_of(const struct places *places, const struct meter *meter, const struct event_spec *spec);
void places_release(struct places *places);
