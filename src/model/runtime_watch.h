/*
 * Holds on to the perf map and the jitdump of a running process, so that they can be read when it has gone.
 */
#pragma once

#include "kernel/seam.h"
#include "model/code_file.h"

struct runtime_watch {
	int32_t pid;
	int32_t own_pid; /* as it knows itself; 0 if it was never seen running */
	struct code_file_writer writer;
	int folder, map, dump;	/* its /tmp and the two files, or else minus an errno */
	struct map_dates dates; /* for a holder that looks often */
};

struct runtime_watch runtime_watch_begin(const struct kernel *kernel, int32_t pid);
/* Opens those of the files that have appeared. `dump_path` may be NULL. */
void runtime_watch_look(struct runtime_watch *watch, const struct kernel *kernel, const char *dump_path);
/* Closes the files. They are opened again by the next look, if they can still be reached. */
void runtime_watch_let_go(struct runtime_watch *watch);
/* Whether it was seen to be in another pid namespace. */
bool runtime_is_contained(const struct runtime_watch *watch);
/* Whether it is the process whose `started` another watch has found. */
bool runtime_started_at(const struct runtime_watch *watch, int64_t started);
bool runtime_is_running(const struct kernel *kernel, int32_t pid);
