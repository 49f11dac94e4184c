#include "target/choice.h"

#include <errno.h>

#include "kernel/host.h"
#include "kernel/tasks.h"

void target_options_release(struct target_options *options)
{
	vec_release(&options->pids);
	vec_release(&options->tids);
	vec_release(&options->cpus);
	vec_each(name, &options->cgroups)
		free(*name);
	vec_release(&options->cgroups);
}

struct wick_error *target_add_cgroups(struct target_options *options, const char *list)
{
	if (!*list)
		return error_new("the value is empty");
	for (const char *end;; list = end + 1) {
		end = strchrnul(list, ',');
		TRY_ALLOC(vec_push(&options->cgroups, NULL));
		if (end > list)
			TRY_ALLOC(*vec_last(&options->cgroups) = strndup(list, (size_t)(end - list)));
		if (!*end)
			return NULL;
	}
}

enum target_kind target_kind_of(const struct target_options *options)
{
	if (options->pids.len || options->tids.len)
		return TARGET_TASKS;
	return options->all_cpus || options->cpus.len || options->cgroups.len || !options->command
		       ? TARGET_CPUS
		       : TARGET_COMMAND;
}

static struct wick_error *add_threads(const struct target_options *options, const struct kernel *kernel,
				      struct number_list *threads)
{
	vec_each(pid, &options->pids) {
		int code = tasks_list_threads(kernel, *pid, threads);
		if (code)
			return error_from_errno(code == ENOENT ? ESRCH : code, "cannot attach to process %d",
						*pid);
	}
	vec_each(tid, &options->tids) {
		struct task_status status;
		int code = task_read_status(kernel, *tid, &status);
		if (code)
			return error_from_errno(code == ENOENT ? ESRCH : code, "cannot attach to thread %d",
						*tid);
		TRY_ALLOC(vec_push(threads, *tid));
	}
	number_list_sort(threads);
	return NULL;
}

struct wick_error *target_choose(const struct target_options *options, const struct kernel *kernel,
				 struct event_target *target)
{
	if (target_kind_of(options) == TARGET_TASKS && (options->all_cpus || options->cgroups.len))
		return error_new("-p and -t name threads, so they do not go with %s",
				 options->cgroups.len ? "-G" : "-a");
	if (target_kind_of(options) == TARGET_TASKS && tasks_are_numbered_otherwise(kernel))
		return error_new(
			"cannot attach: /proc shows another pid namespace than this one; mount a /proc for this one, as unshare --mount-proc does");
	TRY(add_threads(options, kernel, &target->threads));
	TRY(host_online_cpus(kernel, &target->cpus));
	vec_each(cpu, &options->cpus) {
		if (!number_list_has(&target->cpus, *cpu))
			return error_new("CPU %d is not online", *cpu);
		TRY_ALLOC(vec_push(&target->sampled_cpus, *cpu));
	}
	return NULL;
}

struct wick_error *target_confine(const struct target_options *options, struct event_specs *specs)
{
	size_t count = options->cgroups.len;
	/* A pattern or two kinds of core make more events than were typed, and the rest would watch
	 * everything. */
	if (count > 1 && count != specs->len)
		return error_new(
			"-G names %zu cgroups for %zu events; give one for each event, or one for all", count,
			specs->len);
	for (size_t i = 0; i < (count == 1 ? specs->len : count); i++) {
		struct event_spec *spec = &specs->items[i];
		const char *name = options->cgroups.items[count == 1 ? 0 : i];
		if (name)
			TRY_ALLOC(spec->cgroup = strdup(name));
	}
	for (size_t i = 1; i < specs->len; i++) {
		const struct event_spec *spec = &specs->items[i];
		const char *own = spec->cgroup, *previous = spec[-1].cgroup;
		if (spec->is_member && strcmp(own ? own : "", previous ? previous : "") != 0)
			return error_new("%s and %s are in one group, so they need the same cgroup",
					 spec[-1].name, spec->name);
	}
	return NULL;
}
