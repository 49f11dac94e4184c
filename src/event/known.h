/* The events that this machine has, with what there is to say about each. */
#pragma once

#include "base/parse.h"
#include "kernel/seam.h"

enum known_kind {
	KNOWN_HARDWARE = 1 << 0,
	KNOWN_CACHE = 1 << 1,
	KNOWN_SOFTWARE = 1 << 2,
	KNOWN_PMU = 1 << 3, /* named in sysfs */
	KNOWN_TRACEPOINT = 1 << 4,
	KNOWN_FORM = 1 << 5,	       /* a way to write events that have no names */
	KNOWN_VENDOR = 1 << 6,	       /* libpfm4's names for the hardware's */
	KNOWN_VENDOR_GENERIC = 1 << 7, /* and for the kernel's */
};

/* All strings but the name may be NULL. */
struct known_event {
	enum known_kind kind;
	const char *name, *alias;
	const char *pmu, *topic, *type;
	const char *description, *scale, *encoding;
	bool is_core;
};

/* Set the fields up to the notifier, and zero the rest. */
struct known_events {
	const struct kernel *kernel;
	bool merges_pmus;     /* one entry stands for uncore_imc_0 and uncore_imc_1 */
	bool has_unsupported; /* generic events that this CPU lacks are there too */
	struct notifier notifier;

	VEC(struct known_event) events; /* in perf's order */
	struct arena strings;
};

/* `needed` are those of the `kinds` whose being out of reach is an error, and not just worth a notice. */
MUST_CHECK struct wick_error *known_events_collect(struct known_events *known, unsigned kinds,
						   unsigned needed);
void known_events_release(struct known_events *known);
