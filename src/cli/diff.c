/* perfwick diff */
#include "diff/diff.h"

#include <inttypes.h>

#include "cli/sides.h"

#define USUAL_LIMIT_FOR_RUNS 0.5

struct diff_arguments {
	struct input_arguments input;
	struct sides sides;
	struct diff_options view; /* a limit below 0 is not given */
	const char *time;
	const char *perfs_own; /* an option with a value that was given, and that only perf's table knows */
};

static const struct perf_flags perf_diff_flags = {
	"CDFSbcdfmopqstv",
	"baseline-only comms compute cpu cycles-hist dsos dump-raw-trace field-separator force formula "
	"kallsyms modules order percentage period pid quiet sort stream symbols symfs tid time verbose",
};

static struct wick_error *operand(void *parsed, const char *text)
{
	return sides_word_option(&((struct diff_arguments *)parsed)->sides, text);
}

static struct wick_error *sort_option(void *field, const char *text)
{
	return column_list_parse_beside(field, text, (struct column_list)DIFF_COLUMNS);
}

static struct wick_error *compute_option(void *parsed, const char *text)
{
	struct diff_arguments *arguments = parsed;
	arguments->perfs_own = "--compute";
	return method_parse(&arguments->view.method, text);
}

static struct wick_error *order_option(void *parsed, const char *text)
{
	struct diff_arguments *arguments = parsed;
	arguments->perfs_own = "--order";
	return parse_uint(text, &arguments->view.order) ? NULL : error_new("'%s' is not a number", text);
}

static struct wick_error *percentage_option(void *parsed, const char *text)
{
	struct diff_arguments *arguments = parsed;
	arguments->perfs_own = "--percentage";
	arguments->view.is_relative = !strcmp(text, "relative");
	if (!arguments->view.is_relative && strcmp(text, "absolute") != 0)
		return error_new("'%s' is neither relative nor absolute", text);
	return NULL;
}

static struct wick_error *turn_option(void *parsed, const char *text)
{
	(void)text;
	struct diff_arguments *arguments = parsed;
	return sides_turn(&arguments->sides, &arguments->input);
}

#define FIELD(name) offsetof(struct diff_arguments, name)
static const struct option_spec diff_options[] = {
	{ 0, "vs", OPTION_ACTION, 0,
	  "the recordings in front of it are runs from before a change,\nand those behind it runs from after; with --url, the\noptions behind it say what differs",
	  NULL, turn_option },
	{ 's', "sort", OPTION_VALUE, FIELD(view.columns),
	  "what makes a row (dso,symbol):\ncomm pid tgid cpu dso symbol srcfile srcline\nmachine_pid vcpu",
	  "KEYS", sort_option },
	{ 0, "children", OPTION_FLAG, FIELD(view.children),
	  "a function's cost includes that of what it calls; gives\nthe table of runs, for two files too" },
	{ 0, "percent-limit", OPTION_VALUE, FIELD(view.percent_limit),
	  "leave out rows with a smaller share (0; for runs 0.5,\nand those that changed always show)",
	  "PERCENT", percent_option },
	{ 't', "field-separator", OPTION_VALUE, FIELD(view.separator), "put this between the fields", "TEXT",
	  column_separator_option },
	{ 'q', "quiet", OPTION_FLAG, FIELD(view.quiet), "print the rows and nothing else" },
	{ 0 },
};

static const struct option_spec file_options[] = {
	{ 'c', "compute", OPTION_VALUE, 0,
	  "how to hold a file against the baseline (delta-abs):\ndelta, delta-abs, ratio or wdiff:W1,W2",
	  "METHOD", compute_option },
	{ 'o', "order", OPTION_VALUE, 0, "sort by the column of this file, where 0 is the baseline (1)", "N",
	  order_option },
	{ 'b', "baseline-only", OPTION_FLAG, FIELD(view.baseline_only),
	  "only rows that the baseline shares with another file" },
	{ 'p', "period", OPTION_FLAG, FIELD(view.shows_periods), "add columns with the sums of the periods" },
	{ 'F', "formula", OPTION_FLAG, FIELD(view.shows_formulas), "add columns that show the arithmetic" },
	{ 0, "percentage", OPTION_VALUE, 0,
	  "shares are of all samples (absolute), or\nof those that the filters leave (relative)", "KIND",
	  percentage_option },
	{ 0 },
};

/* perf gives these other letters here than in its other commands. */
static const struct option_spec own_filter_options[] = {
	{ 'C', "comms", OPTION_VALUE, FIELD(input.session.filter.comms), "only threads with these names",
	  "NAMES", strings_option },
	{ 'd', "dsos", OPTION_VALUE, FIELD(input.session.filter.dsos), "only samples in these binaries",
	  "NAMES", strings_option },
	{ 0, "cpu", OPTION_VALUE, FIELD(input.session.filter.cpus), "only these CPUs, such as 0,2-3", "CPUS",
	  cpus_option },
	{ 0, "time", OPTION_VALUE, FIELD(time),
	  "only these parts of each recording, such as 10%/2 or 0%-25%,\nor START,END in seconds for each, with : between",
	  "RANGES", string_option },
	{ 0 },
};

/* Without --vs, the first operand is the baseline. perf.data.old stands in for it, and then perf.data for the
 * other. */
static struct wick_error *split_operands(struct sides *sides)
{
	if (sides->has_turned)
		return sides->words[BEFORE].len && sides->words[AFTER].len
			       ? NULL
			       : error_new("--vs needs recordings in front of it and behind it");
	size_t count = sides->words[BEFORE].len;
	for (size_t i = count > 1; i < count; i++)
		TRY_ALLOC(vec_push(&sides->words[AFTER], sides->words[BEFORE].items[i]));
	sides->words[BEFORE].len = count > 1;
	TRY_ALLOC(count > 1 || vec_push(&sides->words[BEFORE], "perf.data.old"));
	TRY_ALLOC(count || vec_push(&sides->words[AFTER], "perf.data"));
	return NULL;
}

static struct wick_error *choose_table(struct diff_arguments *arguments)
{
	struct diff_options *view = &arguments->view;
	struct sides *sides = &arguments->sides;
	if (!fleet_input_is_given(&arguments->input.fleet))
		TRY(split_operands(sides));
	else if (!sides->has_turned)
		return error_new("say what to compare, as in --where release=1 --vs --where release=2");
	bool has_folder = false;
	for (enum side side = BEFORE; side < SIDES; side++)
		vec_each(word, &sides->words[side])
			has_folder |= is_folder_of_runs(*word);
	if ((has_folder || view->children) && !sides->has_turned && sides->words[AFTER].len > 1)
		return error_new("%s; put --vs between the sides",
				 has_folder ? "a folder of runs is one side of two"
					    : "--children compares two sides");
	view->sides.of_runs = has_folder || sides->has_turned || view->children;
	if (view->percent_limit < 0)
		view->percent_limit = view->sides.of_runs ? USUAL_LIMIT_FOR_RUNS : 0;
	const char *perfs_own = view->baseline_only    ? "--baseline-only"
				: view->shows_periods  ? "--period"
				: view->shows_formulas ? "--formula"
						       : arguments->perfs_own;
	if (view->sides.of_runs && perfs_own)
		return error_new(
			"%s is for the table of single files, and does not go with --vs, folders or --children",
			perfs_own);
	if (!view->sides.of_runs && view->order > sides->words[AFTER].len)
		return error_new("--order: there is no file %" PRIu64 "; they count from 0 to %zu",
				 view->order, sides->words[AFTER].len);
	return NULL;
}

static struct wick_error *set_times(struct session *session, const char *text)
{
	AUTO(string_list_release) struct string_list pieces = { 0 };
	TRY_ALLOC(string_list_split(&pieces, text, ":"));
	if (pieces.strings.len != session->recordings.len)
		return error_new("--time: '%s' does not have a part for each of the %zu recordings", text,
				 session->recordings.len);
	for (size_t i = 0; i < pieces.strings.len; i++) {
		struct recording *recording = &session->recordings.items[i];
		TRY(time_ranges_parse(&recording->times, pieces.strings.items[i], recording->header));
	}
	return NULL;
}

static struct wick_error *run(void *parsed, struct invocation *invocation)
{
	struct diff_arguments *arguments = parsed;
	struct wick_error *misuse = choose_table(arguments);
	if (misuse)
		return invocation_misuse(invocation, error_wrap(misuse, "diff"));
	TRY(sides_list(&arguments->sides, &arguments->input, &arguments->view.sides.baselines));
	bool has_time_for_each = !fleet_input_is_given(&arguments->input.fleet) && arguments->time &&
				 strchr(arguments->time, ':');
	arguments->input.session.filter.time = has_time_for_each ? NULL : arguments->time;
	arguments->input.quiet = arguments->view.quiet;
	arguments->input.session.symbols.joins_tiers = arguments->view.sides.of_runs;
	AUTO(session_drop) struct session *session = NULL;
	TRY(input_open(&arguments->input, invocation, &session));
	arguments->view.sides.baselines += arguments->input.fleet.baselines;
	if (has_time_for_each)
		TRY(set_times(session, arguments->time));
	arguments->view.is_narrow = terminal_width() < DIFF_RUNS_WIDTH && !arguments->view.separator;
	struct sink sink = invocation_paged_output(invocation);
	return diff_print(session, &arguments->view, &sink);
}

static void release(void *parsed)
{
	struct diff_arguments *arguments = parsed;
	input_release(&arguments->input);
	sides_release(&arguments->sides);
}

const struct command diff_command = {
	.name = "diff",
	.summary = "show what changed between recordings",
	.operands = "[[BASELINE] FILE...]  or  BEFORE... --vs AFTER...",
	.examples =
		"  perfwick diff                            perf.data.old against perf.data\n"
		"  perfwick diff a.data b.data c.data       a column for each, against a.data\n"
		"  perfwick diff old*.data --vs new*.data   several runs a side: what changed beyond noise\n"
		"  perfwick diff before/ after/             the same, for the runs in two folders\n"
		"  perfwick diff --url http://db:8123 --where release=1 --vs --where release=2\n",
	.syntax = { { { diff_options },
		      { file_options },
		      { input_options, FIELD(input), "input max-stack no-inline" },
		      { own_filter_options },
		      { filter_options, FIELD(input), "comms dsos cpu time" },
		      FLEET_INPUT_GROUPS(FIELD(input.fleet)) },
		    &perf_diff_flags,
		    operand },
	.arguments_size = sizeof(struct diff_arguments),
	.defaults = &(const struct diff_arguments){ PROFILE_INPUT_DEFAULTS, .view = { .columns = DIFF_COLUMNS,
										      .percent_limit = -1,
										      .order = 1 } },
	.run = run,
	.release = release,
};
