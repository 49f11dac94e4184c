/*
 * User probes that threads and children can inherit.
 *
 * The uprobe PMU takes the file's path by a pointer. For each new thread or child the kernel follows that
 * pointer again, now in the forking task's memory, and fails the fork when no path is there. So such a probe
 * is defined in tracefs for as long as it is needed, and is opened as a tracepoint.
 */
#pragma once

#include "kernel/event_spec.h"
#include "kernel/tracefs.h"

/* Zero it. */
struct tracefs_probes {
	struct tracefs tracefs;
	struct string_list names;
};

/* The first also removes what processes that were killed have left behind. */
MUST_CHECK struct wick_error *tracefs_probes_define(struct tracefs_probes *probes,
						    const struct kernel *kernel,
						    const struct event_spec *spec, uint64_t *id);
/* Removes the definitions. Their events must have been closed, and their rings unmapped. */
void tracefs_probes_release(struct tracefs_probes *probes);
