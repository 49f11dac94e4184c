/* perfwick report */
#include "report/report.h"
#include "session/wholeness.h"

#include "cli/browse.h"
#include "cli/input.h"
#include "cli/source_options.h"
#include "cli/table_options.h"
#include "perfdata/stat_records.h"
#include "script/dump.h"
#include "script/header_text.h"

struct report_arguments {
	struct input_arguments input;
	struct report_options view;
	struct annotation_options annotation;
	struct browse_choice choice;
	bool header, header_only, in_full, stats, tasks, mappings, dumps, is_unordered, hides_packets;
	bool merges_cores;
};

DEFINE_OPTION_PARSER(chain_options)

static struct wick_error *quantum_option(void *field, const char *text)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	size_t digits = strspn(text, "0123456789");
	uint64_t count = strtoull(text, NULL, 10), scale = 1;
	for (size_t i = 0; i < ARRAY_LEN(units) && digits && digits < 20 && count; i++, scale *= 1000)
		if ((!text[digits] || !strcmp(text + digits, units[i])) &&
		    !__builtin_mul_overflow(count, scale, (uint64_t *)field))
			return NULL;
	return error_new("'%s' is not a time above 0, such as 10ms; the units are ns, us, ms and s", text);
}

static struct wick_error *inverted_option(void *field, const char *text)
{
	(void)text;
	return chain_options_parse(field, "caller");
}

#define FIELD(name) offsetof(struct report_arguments, name)
static const struct option_spec report_options[] = {
	{ 'F', "fields", OPTION_VALUE, FIELD(view.fields), FIELDS_HELP, "FIELDS", string_option },
	{ 0, "group", OPTION_ACTION, FIELD(view.groups),
	  "show all events side by side, as recorded groups are", NULL, yes_option },
	{ 0, "no-group", OPTION_ACTION, FIELD(view.groups), "give each event a table of its own", NULL,
	  no_option },
	{ 0, "hybrid-merge", OPTION_FLAG, FIELD(merges_cores),
	  "show an event in one table for all kinds of core" },
	{ 'b', "branch-stack", OPTION_ACTION, FIELD(view.branches),
	  "count branches (the default if they were recorded); keys:\n"
	  "dso_ symbol_ srcline_ and addr_ with from or to;\nmispredict abort in_tx cycles",
	  NULL, yes_option },
	{ 0, "no-branch-stack", OPTION_ACTION, FIELD(view.branches), "count samples all the same", NULL,
	  no_option },
	{ 0, "mem-mode", OPTION_FLAG, FIELD(view.memory),
	  "count memory accesses by their weight; keys: mem snoop tlb\n"
	  "locked blocked symbol_daddr dso_daddr dcacheline\nphys_daddr data_page_size symbol_iaddr" },
	{ 0, "latency", OPTION_FLAG, FIELD(view.prefers_latency),
	  "sort by the share of elapsed time; needs switch records" },
	{ 0, "parallelism", OPTION_VALUE, FIELD(view.traits.parallelism),
	  "only samples taken while so many threads ran, such as 1,4-8", "NUMBERS", cpus_option },
	{ 'p', "parent", OPTION_VALUE, FIELD(view.traits.parent_pattern),
	  "add a key: the function in the call chain that matches", "REGEX", string_option },
	{ 'x', "exclude-other", OPTION_FLAG, FIELD(view.traits.needs_parent),
	  "leave out the samples that have no such function" },
	{ 0, "symbol-filter", OPTION_VALUE, FIELD(view.symbol_filter),
	  "only functions with this in their name", "TEXT", string_option },
	{ 0, "time-quantum", OPTION_VALUE, FIELD(view.traits.time_quantum),
	  "how long a row of the key time is (100ms)", "TIME", quantum_option },
	{ 0, "ns", OPTION_FLAG, FIELD(view.traits.shows_nanoseconds), "show that key to the nanosecond" },
	{ 'g', "call-graph", OPTION_OPTIONAL, FIELD(view.chains),
	  "how to show call chains (graph,0.5,caller,percent):\n"
	  "graph, fractal, flat, folded or none; the smallest share\n"
	  "shown; caller or callee; percent, period or count",
	  "STYLE", chain_options_option },
	{ 'G', "inverted", OPTION_ACTION, FIELD(view.chains), "the same as -g caller", NULL,
	  inverted_option },
	{ 0, "show-cpu-utilization", OPTION_FLAG, FIELD(view.shows_modes),
	  "add columns with the shares of kernel and user mode" },
	{ 0, "showcpuutilization", OPTION_FLAG, FIELD(view.shows_modes), "the same" },
	{ 't', "field-separator", OPTION_VALUE, FIELD(view.separator),
	  "put this between the columns, and '.' for it in names", "TEXT", column_separator_option },
	{ 'd', NULL, OPTION_VALUE, FIELD(input.session.filter.dsos), "the same as --dsos", "NAMES",
	  strings_option },
	{ 'q', "quiet", OPTION_FLAG, FIELD(view.quiet), "print the rows and nothing else" },
	{ 0, "stats", OPTION_FLAG, FIELD(stats), "count the records of each type instead" },
	{ 0, "tasks", OPTION_FLAG, FIELD(tasks), "list the threads instead" },
	{ 0, "mmaps", OPTION_FLAG, FIELD(mappings), "the same, with their mappings" },
	{ 'D', "dump-raw-trace", OPTION_FLAG, FIELD(dumps), "print every record in full instead" },
	{ 0, "disable-order", OPTION_FLAG, FIELD(is_unordered), "with -D: in the order of the file" },
	{ 0, "header", OPTION_FLAG, FIELD(header), "describe the recording first" },
	{ 0, "header-only", OPTION_FLAG, FIELD(header_only), "describe the recording, and stop" },
	{ 'I', "show-info", OPTION_FLAG, FIELD(in_full),
	  "describe it with its processors, caches and memory" },
	{ 0 },
};

static struct wick_error *print(const struct report_arguments *arguments, struct session *session,
				struct sink *sink)
{
	if (arguments->in_full || arguments->header || arguments->header_only)
		header_text_add(session, arguments->in_full, &sink->text);
	else if (!arguments->view.quiet && !arguments->stats && !arguments->tasks &&
		 !session->options->aggregate)
		text_add_string(&sink->text, "# Add --header to see where and how this was recorded.\n#\n");
	if (arguments->header_only)
		return sink_finish(sink) ?: session_check_whole(session);
	if (arguments->dumps)
		return dump_print(session, arguments->is_unordered, arguments->hides_packets, sink);
	if (arguments->tasks)
		return report_print_tasks(session, arguments->mappings, sink);
	if (arguments->stats)
		return report_print_stats(session, sink);
	TRY(report_print(session, &arguments->view, sink));
	const struct scan_totals *totals = &session->totals;
	if (!totals->health.samples && !totals->records.by_type[RECORD_AUXTRACE] &&
	    !header_only_counts(session->header))
		notify(&session->options->notifier, "%s has no samples", session->name);
	return NULL;
}

/* Those that show a recording itself, and not what its samples add up to. */
static const char *find_file_option(const struct report_arguments *arguments)
{
	const struct {
		bool is_given;
		const char *name;
	} options[] = { { arguments->header, "--header" },  { arguments->header_only, "--header-only" },
			{ arguments->in_full, "-I" },	    { arguments->stats, "--stats" },
			{ arguments->mappings, "--mmaps" }, { arguments->tasks, "--tasks" },
			{ arguments->dumps, "-D" } };
	for (size_t i = 0; i < ARRAY_LEN(options); i++)
		if (options[i].is_given)
			return options[i].name;
	return NULL;
}

static const char *find_text_option(const struct report_arguments *arguments)
{
	const struct report_options *view = &arguments->view;
	return find_file_option(arguments)
		       ?: view->quiet ? "-q"
		  : view->separator   ? "-t"
				      : browse_chain_option(view);
}

static struct wick_error *run(void *parsed, struct invocation *invocation)
{
	struct report_arguments *arguments = parsed;
	struct wick_error *misuse = source_paths_check(&arguments->annotation.paths);
	if (misuse)
		return invocation_misuse(invocation, error_wrap(misuse, "report"));
	arguments->tasks |= arguments->mappings;
	if (arguments->tasks && (arguments->stats || arguments->dumps))
		return invocation_misuse(
			invocation, error_new("report: --tasks and --mmaps go with neither --stats nor -D"));
	if (arguments->is_unordered && !arguments->dumps)
		return invocation_misuse(invocation, error_new("report: --disable-order needs -D"));
	if (arguments->merges_cores && (arguments->tasks || arguments->dumps))
		return invocation_misuse(
			invocation, error_new("report: --hybrid-merge goes with neither --tasks nor -D"));
	if (arguments->input.plugins.options.name &&
	    (arguments->tasks || arguments->stats || arguments->dumps))
		return invocation_misuse(
			invocation,
			error_new("report: --dlfilter goes with none of --tasks, --stats and -D"));
	if (fleet_input_is_given(&arguments->input.fleet) && find_file_option(arguments))
		return invocation_misuse(
			invocation,
			error_new("report: %s is for recordings; a fleet has only sums by command and stack",
				  find_file_option(arguments)));
	arguments->input.quiet = arguments->view.quiet;
	if (arguments->dumps || arguments->stats || arguments->tasks)
		arguments->hides_packets = input_leave_undecoded(&arguments->input);
	AUTO(display_drop) struct display *display = NULL;
	TRY(browse_choose(arguments->choice, find_text_option(arguments), invocation, &display));
	AUTO(session_drop) struct session *session = NULL;
	TRY(input_open(&arguments->input, invocation, &session));
	if (arguments->merges_cores)
		TRY(session_merge_cores(session));
	if (display)
		return browse_session(display, session,
				      (struct browse_request){ &arguments->view, &arguments->annotation });
	struct sink sink = invocation_paged_output(invocation);
	struct wick_error *error = print(arguments, session, &sink);
	text_release(&sink.text);
	return error;
}

static void release(void *parsed)
{
	struct report_arguments *arguments = parsed;
	input_release(&arguments->input);
	source_paths_release(&arguments->annotation.paths);
	vec_release(&arguments->view.widths);
	vec_release(&arguments->view.traits.parallelism);
}

const struct command report_command = {
	.name = "report",
	.summary = "show which functions a recording's samples fell in",
	.examples = "  perfwick report --no-children -g none\n"
		    "  perfwick report -s dso,symbol --percent-limit 2\n"
		    "  perfwick report -H -s comm,dso,symbol -g none\n"
		    "  perfwick report -F sample,period,srcline -t ,\n"
		    "  perfwick report --url http://db:8123 --where service=web --since 1h\n",
	.syntax = { { { browse_options, FIELD(choice) },
		      { table_options, FIELD(view) },
		      { report_options },
		      { source_path_options, FIELD(annotation.paths) },
		      { input_options, FIELD(input) },
		      { filter_options, FIELD(input) },
		      FLEET_INPUT_GROUPS(FIELD(input.fleet)) },
		    &perf_report_flags,
		    input_operand },
	.arguments_size = sizeof(struct report_arguments),
	.defaults = &(const struct report_arguments){ PROFILE_INPUT_DEFAULTS, .view.children = true },
	.run = run,
	.release = release,
};
