/* What is to be watched: a command, running threads, or whatever runs on some CPUs. */
#pragma once

#include "kernel/event_set.h"

/* Zeroed, it stands for whatever runs. */
struct target_options {
	char *const *command; /* borrowed; ends with NULL. With another target, it only sets the duration. */
	struct number_list pids, tids, cpus;
	bool all_cpus, no_inherit;
	VEC(char *) cgroups; /* one for all events, or one for each in turn, where NULL is none */
};

enum target_kind {
	TARGET_COMMAND, /* the caller adds its process to the threads once there is one */
	TARGET_TASKS,
	TARGET_CPUS,
};

void target_options_release(struct target_options *options);
/* Appends to the cgroups from a list such as "web,,db". */
MUST_CHECK struct wick_error *target_add_cgroups(struct target_options *options, const char *list);

enum target_kind target_kind_of(const struct target_options *options);

/* The processes that were named, or else the threads. */
static inline const struct number_list *target_tasks(const struct target_options *options)
{
	return options->pids.len ? &options->pids : &options->tids;
}

/* The target gets every online CPU. Release it even after a failure. */
MUST_CHECK struct wick_error *target_choose(const struct target_options *options, const struct kernel *kernel,
					    struct event_target *target);
/* Gives the events their cgroups. */
MUST_CHECK struct wick_error *target_confine(const struct target_options *options, struct event_specs *specs);
