#include "stat/options.h"

#define SHORTEST_TIMEOUT 10

struct rule {
	bool is_broken;
	const char *message;
};

struct wick_error *stat_layout_check(const struct stat_layout *layout)
{
	return layout->separator && layout->is_json ? error_new("-x and -j are two formats; choose one")
						    : NULL;
}

struct wick_error *stat_options_check(const struct stat_options *options)
{
	const struct stat_layout *layout = &options->layout;
	const struct target_options *target = &options->target;
	bool has_tasks = target_kind_of(target) == TARGET_TASKS;
	const struct rule rules[] = {
		{ options->only_user && options->only_kernel, "--all-user and --all-kernel leave nothing" },
		{ options->counts_nothing &&
			  (options->selection.len || options->figures.strings.len || options->detail),
		  "-n counts nothing, so it does not go with -e, -M or -d" },
		{ has_tasks && target->cpus.len, "-p and -t name threads, so they do not go with -C" },
		{ has_tasks && options->each_cgroup,
		  "-p and -t name threads, so they do not go with --for-each-cgroup" },
		{ options->each_cgroup && target->cgroups.len, "-G does not go with --for-each-cgroup" },
		{ layout->grouping == BY_THREAD &&
			  (options->each_cgroup || target->cgroups.len || target->cpus.len ||
			   target_kind_of(target) == TARGET_COMMAND),
		  "--per-thread needs -p, -t or -a, and no choice of CPUs or cgroups" },
		{ layout->only_figures && layout->grouping == BY_THREAD,
		  "--metric-only does not go with --per-thread" },
		{ layout->only_figures && options->runs > 1, "--metric-only does not go with -r" },
		{ layout->lists_runs && options->runs < 2, "--table needs -r with 2 runs or more" },
		{ options->most_intervals && !options->interval, "--interval-count needs -I" },
		{ layout->clears_screen && !options->interval, "--interval-clear needs -I" },
		{ options->recording && options->runs != 1,
		  "a recording holds one run, so it does not go with -r" },
		{ options->recording && (options->each_cgroup || target->cgroups.len > 1),
		  "a recording cannot tell cgroups apart, so it takes only one" },
		{ options->recording && options->counts_nothing, "-n counts nothing that could be recorded" },
		{ options->timeout && options->interval,
		  "--timeout does not go with -I; --interval-count limits that" },
		{ options->timeout && options->timeout < SHORTEST_TIMEOUT,
		  "--timeout must be 10 ms or more" },
	};
	for (size_t i = 0; i < ARRAY_LEN(rules); i++)
		if (rules[i].is_broken)
			return error_new("%s", rules[i].message);
	return stat_layout_check(layout);
}

void stat_options_release(struct stat_options *options)
{
	vec_release(&options->selection);
	string_list_release(&options->figures);
	target_options_release(&options->target);
}
