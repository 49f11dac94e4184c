/* perfwick annotate */
#include "cli/input.h"
#include "cli/source_options.h"
#include "view/annotation.h"

struct annotate_arguments {
	struct input_arguments input;
	struct annotation_options view;
	enum choice colours;
	bool stdio;
};

static struct wick_error *percent_type_option(void *field, const char *text)
{
	struct annotation_options *view = field;
	if (!has_word("local-period local-hits global-period global-hits", text))
		return error_new("'%s' is not one of local-period, local-hits, global-period and global-hits",
				 text);
	view->is_global = starts_with(text, "global");
	view->counts_hits = ends_with(text, "hits");
	return NULL;
}

static struct wick_error *style_option(void *field, const char *text)
{
	*(bool *)field = !strcmp(text, "intel");
	return has_word("att intel", text) ? NULL : error_new("'%s' is neither att nor intel", text);
}

static struct wick_error *colours_option(void *field, const char *text)
{
	text = text ?: "always";
	*(enum choice *)field = !strcmp(text, "always")	 ? CHOICE_YES
				: !strcmp(text, "never") ? CHOICE_NO
							 : CHOICE_OPEN;
	return has_word("always never auto", text)
		       ? NULL
		       : error_new("'%s' is not one of always, never and auto", text);
}

static struct wick_error *symbol_operand(void *field, const char *text)
{
	const char **symbol = &((struct annotate_arguments *)field)->view.symbol;
	return *symbol ? error_new("unexpected argument '%s'; name one function, and each recording with -i",
				   text)
		       : string_option(symbol, text);
}

#define FIELD(name) offsetof(struct annotate_arguments, name)
static const struct option_spec annotate_options[] = {
	{ 's', "symbol", OPTION_VALUE, FIELD(view.symbol), "only the function of this name", "NAME",
	  string_option },
	{ 'd', NULL, OPTION_VALUE, FIELD(input.session.filter.dsos), "the same as --dsos", "NAMES",
	  strings_option },
	{ 0, "percent-limit", OPTION_VALUE, FIELD(view.percent_limit),
	  "leave out functions that have a smaller share", "PERCENT", percent_option },
	{ 0, "stdio", OPTION_FLAG, FIELD(stdio), "print text, even on a terminal" },
	{ 0, "stdio-color", OPTION_OPTIONAL, FIELD(colours), "colour the figures: always, never or auto",
	  "WHEN", colours_option },
	{ 0, "no-source", OPTION_FLAG, FIELD(view.hides_source), "show only instructions" },
	{ 0, "asm-raw", OPTION_FLAG, FIELD(view.shows_bytes), "show their bytes too" },
	{ 'M', "disassembler-style", OPTION_VALUE, FIELD(view.is_intel_syntax),
	  "the syntax for x86: att or intel", "STYLE", style_option },
	{ 'l', "print-line", OPTION_FLAG, FIELD(view.shows_lines), "sum up each function by line first" },
	{ 'P', "full-paths", OPTION_FLAG, FIELD(input.session.symbols.full_paths),
	  "show binaries and source files with their folders" },
	{ 0, "percent-type", OPTION_VALUE, FIELD(view),
	  "local or global, then -period or -hits (local-period)", "TYPE", percent_type_option },
	{ 'n', "show-nr-samples", OPTION_FLAG, FIELD(view.shows_counts), "show numbers of samples instead" },
	{ 0, "show-total-period", OPTION_FLAG, FIELD(view.shows_periods),
	  "show the sums of their periods instead" },
	{ 0, "group", OPTION_ACTION, FIELD(view.groups), "show all events side by side", NULL, yes_option },
	{ 0, "no-group", OPTION_ACTION, FIELD(view.groups), "show even the events of a group one by one",
	  NULL, no_option },
	{ 0, "skip-missing", OPTION_FLAG, FIELD(view.skips_missing),
	  "say nothing of functions whose code is not to be had" },
	{ 'v', "verbose", OPTION_FLAG, FIELD(view.tells_all),
	  "tell of every such function, and every missing file" },
	{ 'q', "quiet", OPTION_FLAG, FIELD(input.quiet), "print no notices" },
	{ 0 },
};

static bool terminal_wants_colours(void)
{
	const char *refusal = getenv("NO_COLOR"), *kind = getenv("TERM");
	return isatty(STDOUT_FILENO) && !(refusal && *refusal) && kind && strcmp(kind, "dumb") != 0;
}

static struct wick_error *run(void *parsed, struct invocation *invocation)
{
	struct annotate_arguments *arguments = parsed;
	struct annotation_options *view = &arguments->view;
	struct wick_error *error = source_paths_check(&view->paths);
	if (!error && view->shows_counts && view->shows_periods)
		error = error_new("-n does not go with --show-total-period");
	if (error)
		return invocation_misuse(invocation, error_wrap(error, "annotate"));
	view->has_colours = arguments->colours ? arguments->colours == CHOICE_YES : terminal_wants_colours();
	AUTO(session_drop) struct session *session = NULL;
	TRY(input_open(&arguments->input, invocation, &session));
	struct sink sink = invocation_paged_output(invocation);
	error = annotation_print(session, view, &sink);
	text_release(&sink.text);
	return error;
}

static void release(void *parsed)
{
	struct annotate_arguments *arguments = parsed;
	input_release(&arguments->input);
	source_paths_release(&arguments->view.paths);
}

const struct command annotate_command = {
	.name = "annotate",
	.summary = "show a function's source and instructions with their samples",
	.operands = "[FUNCTION]",
	.examples = "  perfwick annotate main\n"
		    "  perfwick annotate --stdio -l --percent-limit 5\n"
		    "  perfwick annotate --source-map /build/app=$HOME/app parse\n",
	.syntax = { { { annotate_options },
		      { source_path_options, FIELD(view.paths) },
		      { input_options, FIELD(input), "max-stack cut-stacks no-inline full-source-path" },
		      { filter_options, FIELD(input), "symbols list-dlfilters verbose" } },
		    &perf_annotate_flags,
		    symbol_operand },
	.arguments_size = sizeof(struct annotate_arguments),
	.defaults = &(const struct annotate_arguments){ PROFILE_INPUT_DEFAULTS },
	.run = run,
	.release = release,
};
