/* Events as users name them: "{cycles:up,cpu/event=0xc0/},sched:*,uprobe:main". docs/events.md has it all. */
#pragma once

#include "kernel/event_spec.h"
#include "kernel/seam.h"

/* What names are looked up in. */
struct event_scope {
	const struct kernel *kernel;
	const char *program; /* whose functions are meant where no file is named; may be NULL */
	struct notifier notifier;

	const char *pmu_pattern;   /* if not NULL, a name that several PMUs have stands only for these */
	bool pattern_is_for_cores; /* and for any that is not a core's */

	/* For finding functions. Each may be zero. */
	int32_t process;     /* whose program is meant, rather than `program` */
	bool may_run_loader; /* which `program` names, to ask for its libraries: it is about to run anyway */
	const char *search_path; /* for programs, as in PATH */
	const char *store;	 /* of binaries by build ID, which may hold a debug file */
};

/*
 * Appends the events of a comma-separated list. The error for a mistake has an excerpt. Tracepoints,
 * breakpoints and probes come with a weak period of 1.
 */
MUST_CHECK struct wick_error *event_specs_parse(struct event_specs *specs, const struct event_scope *scope,
						const char *list);
/* The same for events and groups in libpfm4's own syntax. */
MUST_CHECK struct wick_error *event_specs_parse_pfm(struct event_specs *specs,
						    const struct event_scope *scope, const char *list);
/* For those who have no use for a trace: fails if an event is Intel PT, or has the term aux-output. */
MUST_CHECK struct wick_error *event_specs_refuse_traces(const struct event_specs *specs);
/* Appends what is sampled when no event is named: cycles, once for each kind of core. */
MUST_CHECK struct wick_error *event_specs_add_default(struct event_specs *specs,
						      const struct event_scope *scope);
