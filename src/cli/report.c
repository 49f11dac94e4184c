/* perfwick report */
#include "view/report.h"

#include "cli/command.h"
#include "cli/input.h"
#include "view/header_text.h"

struct report_arguments {
	struct input_arguments input;
	struct report_options view;
	bool header, header_only, in_full, stats, stdio;
};

DEFINE_OPTION_PARSER(column_list)
DEFINE_OPTION_PARSER(chain_options)

static struct wick_error *inverted_option(void *field, const char *text)
{
	(void)text;
	return chain_options_parse(field, "caller");
}

/* Like a threshold in -g, this also prunes the call graphs; the later of the two counts. */
static struct wick_error *limit_option(void *field, const char *text)
{
	struct report_options *view = field;
	TRY(percent_option(&view->percent_limit, text));
	view->chains.threshold = view->percent_limit;
	view->chains.has_threshold = true;
	return NULL;
}

#define FIELD(name) offsetof(struct report_arguments, name)
static const struct option_spec report_options[] = {
	{ 0, "stdio", OPTION_FLAG, FIELD(stdio), "print text (the default)" },
	{ 's', "sort", OPTION_VALUE, FIELD(view.columns),
	  "what makes a row (comm,dso,symbol):\ncomm pid tgid cpu dso symbol srcfile srcline", "KEYS",
	  column_list_option },
	{ 0, "no-children", OPTION_NOT, FIELD(view.children),
	  "do not add the cost of callees to their callers" },
	{ 'g', "call-graph", OPTION_OPTIONAL, FIELD(view.chains),
	  "how to show call chains (graph,0.5,caller,percent):\n"
	  "graph, fractal, flat, folded or none; the smallest share\n"
	  "shown; caller or callee; percent, period or count",
	  "STYLE", chain_options_option },
	{ 'G', "inverted", OPTION_ACTION, FIELD(view.chains), "the same as -g caller", NULL,
	  inverted_option },
	{ 'n', "show-nr-samples", OPTION_FLAG, FIELD(view.shows_counts),
	  "add a column with the number of samples" },
	{ 0, "show-total-period", OPTION_FLAG, FIELD(view.shows_periods),
	  "add a column with the sum of their periods" },
	{ 0, "percent-limit", OPTION_VALUE, FIELD(view), "leave out what has a smaller share", "PERCENT",
	  limit_option },
	{ 'd', NULL, OPTION_VALUE, FIELD(input.session.filter.dsos), "the same as --dsos", "NAMES",
	  strings_option },
	{ 'q', "quiet", OPTION_FLAG, FIELD(view.quiet), "print the rows and nothing else" },
	{ 0, "stats", OPTION_FLAG, FIELD(stats), "count the records of each type instead" },
	{ 0, "header", OPTION_FLAG, FIELD(header), "describe the recording first" },
	{ 0, "header-only", OPTION_FLAG, FIELD(header_only), "describe the recording, and stop" },
	{ 'I', "show-info", OPTION_FLAG, FIELD(in_full),
	  "describe it with its processors, caches and memory" },
	{ 0 },
};

static struct wick_error *run(void *parsed, struct invocation *invocation)
{
	struct report_arguments *arguments = parsed;
	if (!arguments->stdio)
		return error_new("--no-stdio leaves no way to show the report");
	arguments->input.quiet = arguments->view.quiet;
	AUTO(session_drop) struct session *session = NULL;
	TRY(input_open(&arguments->input, invocation, &session));
	struct sink sink = invocation_paged_output(invocation);
	if (arguments->in_full)
		header_text_add_in_full(session, &sink.text);
	else if (arguments->header || arguments->header_only)
		header_text_add(session, &sink.text);
	else if (!arguments->view.quiet && !arguments->stats)
		text_add_string(&sink.text, "# Add --header to see where and how this was recorded.\n#\n");
	if (arguments->header_only)
		return sink_finish(&sink);
	return arguments->stats ? report_print_stats(session, &sink)
				: report_print(session, &arguments->view, &sink);
}

static void release(void *arguments)
{
	input_release(&((struct report_arguments *)arguments)->input);
}

const struct command report_command = {
	.name = "report",
	.summary = "show which functions a recording's samples fell in",
	.examples = "  perfwick report --no-children -g none\n"
		    "  perfwick report -s dso,symbol --percent-limit 2\n",
	.syntax = { { { report_options }, { input_options, FIELD(input) }, { filter_options, FIELD(input) } },
		    &perf_report_flags,
		    input_operand },
	.arguments_size = sizeof(struct report_arguments),
	.defaults = &(const struct report_arguments){ INPUT_DEFAULTS, .view.children = true, .stdio = true },
	.run = run,
	.release = release,
};
