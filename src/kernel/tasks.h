/* What /proc says about running processes. They may end at any moment, so failure is ordinary. */
#pragma once

#include "base/parse.h"
#include "kernel/seam.h"
#include "perfdata/sideband.h"

struct task_status {
	int32_t pid, parent;
	char comm[64];
	uint32_t user; /* the real one */
};

/*
 * Whether /proc is that of another pid namespace than ours, so that its numbers are not the kernel's to us.
 */
bool tasks_are_numbered_otherwise(const struct kernel *kernel);

/* These return 0 or an errno. The lists are appended to. */
MUST_CHECK int tasks_list_processes(const struct kernel *kernel, struct number_list *pids);
MUST_CHECK int tasks_list_threads(const struct kernel *kernel, int32_t pid, struct number_list *tids);
/* Those that any of its threads has started. A kernel without CONFIG_PROC_CHILDREN tells of none. */
MUST_CHECK int tasks_list_children(const struct kernel *kernel, int32_t pid, struct number_list *pids);
MUST_CHECK int task_read_status(const struct kernel *kernel, int32_t tid, struct task_status *status);

/* Fills in all but the ids from a line of /proc/PID/maps. The path points into the line. */
MUST_CHECK bool task_parse_mapping(char *line, struct mmap_record *map);
/* The same for a line of /proc/modules; the path is the bare name. */
MUST_CHECK bool task_parse_kernel_module(char *line, struct mmap_record *map);
