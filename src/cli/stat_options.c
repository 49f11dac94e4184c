#include "cli/stat_options.h"

#include <fcntl.h>
#include <limits.h>

#include "kernel/topology.h"

static struct wick_error *number_option(void *field, const char *text)
{
	uint64_t *number = field;
	return parse_uint(text, number) && *number <= UINT32_MAX
		       ? NULL
		       : error_new("'%s' is not a number from 0 to %u", text, UINT32_MAX);
}

static struct wick_error *delay_option(void *field, const char *text)
{
	uint64_t delay = 0;
	bool waits_for_word = !strcmp(text, "-1");
	if (!waits_for_word && (!parse_uint(text, &delay) || delay > UINT32_MAX))
		return error_new("'%s' is neither a number of milliseconds nor -1", text);
	*(int64_t *)field = waits_for_word ? DELAY_UNTIL_TOLD : (int64_t)delay;
	return NULL;
}

static struct wick_error *channel_option(void *field, const char *text)
{
	return control_open(field, text);
}

static struct wick_error *descriptor_option(void *field, const char *text)
{
	return parse_descriptor(text, field);
}

static struct wick_error *separator_option(void *field, const char *text)
{
	return string_option(field, strcmp(text, "\\t") ? text : "\t");
}

static struct wick_error *big_numbers_option(void *field, const char *text)
{
	(void)text;
	struct stat_arguments *arguments = field;
	arguments->asks_for_grouped_digits = arguments->stat.layout.groups_digits = true;
	return NULL;
}

static struct wick_error *group_by(struct stat_layout *layout, enum grouping grouping)
{
	if (layout->grouping != BY_NOTHING && layout->grouping != grouping)
		return error_new("an earlier option has split the counts in another way");
	layout->grouping = grouping;
	return NULL;
}

#define DEFINE_GROUPING_OPTION(name, grouping)                                                               \
	static struct wick_error *name##_option(void *field, const char *text)                               \
	{                                                                                                    \
		(void)text;                                                                                  \
		return group_by(field, grouping);                                                            \
	}

DEFINE_GROUPING_OPTION(by_thread, BY_THREAD)
DEFINE_GROUPING_OPTION(by_cpu, BY_CPU)
DEFINE_GROUPING_OPTION(by_core, BY_CORE)
DEFINE_GROUPING_OPTION(by_cluster, BY_CLUSTER)
DEFINE_GROUPING_OPTION(by_die, BY_DIE)
DEFINE_GROUPING_OPTION(by_socket, BY_SOCKET)
DEFINE_GROUPING_OPTION(by_node, BY_NODE)

static struct wick_error *by_cache_option(void *field, const char *text)
{
	struct stat_layout *layout = field;
	if (text && (strlen(text) != 2 || !strchr("Ll", text[0]) || text[1] < '1' || text[1] > '9'))
		return error_new("'%s' is not a level such as L2", text);
	layout->cache_level = text ? text[1] - '0' : LAST_CACHE_LEVEL;
	return group_by(layout, BY_CACHE);
}

#define OWN(name) offsetof(struct stat_arguments, name)
#define FIELD(name) OWN(stat.name)

const struct option_spec stat_event_options[] = {
	{ 'd', "detailed", OPTION_ACTION, FIELD(detail), "add the data caches; -dd and -ddd add more", NULL,
	  more_option },
	{ 'M', "metrics", OPTION_VALUE, FIELD(figures), "count for these metrics, such as insn_per_cycle",
	  "NAMES", strings_option },
	{ 'n', "null", OPTION_FLAG, FIELD(counts_nothing), "measure only the time" },
	{ 0, "all-user", OPTION_FLAG, FIELD(only_user), "count only in user space" },
	{ 0, "all-kernel", OPTION_FLAG, FIELD(only_kernel), "count only in the kernel" },
	{ 0, "cputype", OPTION_VALUE, OWN(core_kind), "count on one kind of core, such as atom", "KIND",
	  string_option },
	{ 0, "pmu-filter", OPTION_VALUE, OWN(pmu_pattern), "of the PMUs that have an event, use only these",
	  "PMU", string_option },
	{ 0, "for-each-cgroup", OPTION_VALUE, FIELD(each_cgroup),
	  "count every event in each of these cgroups,\nwhich may be regular expressions", "NAMES",
	  string_option },
	{ 0 },
};

const struct option_spec stat_run_options[] = {
	{ 'r', "repeat", OPTION_VALUE, FIELD(runs), "show the mean and spread of N runs; 0 runs forever", "N",
	  number_option },
	{ 'I', "interval-print", OPTION_VALUE, FIELD(interval), "print the counts of each interval", "MS",
	  number_option },
	{ 0, "interval-count", OPTION_VALUE, FIELD(most_intervals), "print only so many intervals", "N",
	  number_option },
	{ 0, "timeout", OPTION_VALUE, FIELD(timeout), "stop after this time, and end the command", "MS",
	  number_option },
	{ 'D', "delay", OPTION_VALUE, FIELD(delay), "start counting later; -1 leaves it to --control", "MS",
	  delay_option },
	{ 0, "control", OPTION_VALUE, OWN(control),
	  "take the words enable, disable, ping and stop from\nfifo:COMMANDS[,ANSWERS] or fd:NUMBER[,NUMBER]",
	  "CHANNEL", channel_option },
	{ 0, "pre", OPTION_VALUE, FIELD(before), "a shell command before each run", "COMMAND",
	  string_option },
	{ 0, "post", OPTION_VALUE, FIELD(after), "a shell command after each run that succeeds", "COMMAND",
	  string_option },
	{ 'S', "sync", OPTION_FLAG, FIELD(syncs), "flush the file systems before each run" },
	{ 0 },
};

const struct option_spec stat_grouping_options[] = {
	{ 'A', "no-aggr", OPTION_ACTION, FIELD(layout), "count each CPU and each PMU apart", NULL,
	  by_cpu_option },
	{ 0, "no-merge", OPTION_ACTION, FIELD(layout), "the same", NULL, by_cpu_option },
	{ 0, "per-thread", OPTION_ACTION, FIELD(layout), "count each thread apart", NULL, by_thread_option },
	{ 0, "per-core", OPTION_ACTION, FIELD(layout), "each core", NULL, by_core_option },
	{ 0, "per-cache", OPTION_ATTACHED, FIELD(layout), "the CPUs of each cache (of the last level)",
	  "LEVEL", by_cache_option },
	{ 0, "per-cluster", OPTION_ACTION, FIELD(layout), "each cluster", NULL, by_cluster_option },
	{ 0, "per-die", OPTION_ACTION, FIELD(layout), "each die", NULL, by_die_option },
	{ 0, "per-socket", OPTION_ACTION, FIELD(layout), "each socket", NULL, by_socket_option },
	{ 0, "per-node", OPTION_ACTION, FIELD(layout), "each NUMA node", NULL, by_node_option },
	{ 0, "hybrid-merge", OPTION_FLAG, FIELD(layout.merges_core_kinds), "add up the kinds of core" },
	{ 0, "no-scale", OPTION_FLAG, FIELD(layout.is_unscaled),
	  "do not make up for the time that an event waited\nfor a counter" },
	{ 0 },
};

const struct option_spec stat_output_options[] = {
	{ 'x', "field-separator", OPTION_VALUE, FIELD(layout.separator),
	  "print fields with this between them", "TEXT", separator_option },
	{ 'j', "json-output", OPTION_FLAG, FIELD(layout.is_json), "print a JSON object on each line" },
	{ 'o', "output", OPTION_VALUE, OWN(output), "print to a file (standard error)", "FILE",
	  string_option },
	{ 0, "log-fd", OPTION_VALUE, OWN(log_fd), "print to an open descriptor", "N", descriptor_option },
	{ 0, "append", OPTION_FLAG, OWN(appends), "keep what the file holds" },
	{ 0, "metric-only", OPTION_FLAG, FIELD(layout.only_figures), "print the metrics without the counts" },
	{ 0, "hide-zero-events", OPTION_FLAG, FIELD(layout.hides_zeros), "leave out counts of 0" },
	{ 0, "table", OPTION_FLAG, FIELD(layout.lists_runs), "with -r, list each run's time" },
	{ 0, "summary", OPTION_FLAG, FIELD(layout.has_summary), "with -I, print the totals too" },
	{ 0, "no-csv-summary", OPTION_FLAG, FIELD(layout.has_unlabelled_summary),
	  "with -x, do not start those with the word summary" },
	{ 0, "interval-clear", OPTION_FLAG, FIELD(layout.clears_screen),
	  "clear the terminal for each interval" },
	{ 'B', "big-num", OPTION_ACTION, 0, "group digits as the locale does (the default)", NULL,
	  big_numbers_option },
	{ 0, "no-big-num", OPTION_NOT, FIELD(layout.groups_digits), "do not" },
	{ 'v', "verbose", OPTION_FLAG, OWN(is_verbose),
	  "show what the kernel is asked for, and default\nevents that the machine lacks" },
	{ 'q', "quiet", OPTION_FLAG, OWN(is_quiet), "print nothing but errors" },
	{ 0 },
};

const struct option_spec stat_input_options[] = {
	{ 'i', "input", OPTION_VALUE, OWN(input), "the recording (a pipe on standard input, or perf.data)",
	  "FILE", string_option },
	{ 'f', "force", OPTION_FLAG, OWN(forces), "read a recording that belongs to another user" },
	{ 0 },
};
