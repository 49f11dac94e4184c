/* perfwick annotate */
#include <errno.h>

#include "annotate/annotation.h"
#include "cli/browse.h"
#include "cli/input.h"
#include "cli/source_options.h"

struct annotate_arguments {
	struct input_arguments input;
	struct annotation_options view;
	enum choice colours;
	struct browse_choice choice;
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

static struct wick_error *kernel_option(void *field, const char *text)
{
	AUTO(elf_file_drop) struct elf_file *file = NULL;
	int code = elf_file_open(text, &file);
	if (code == ENOEXEC)
		return error_new("%s is not an ELF file; a vmlinuz is packed, and has no symbols", text);
	return code ? error_from_errno(code, "cannot read %s", text) : string_option(field, text);
}

static struct wick_error *symbol_operand(void *field, const char *text)
{
	const char **symbol = &((struct annotate_arguments *)field)->view.symbol;
	if (strstr(text, ".data") && !access(text, F_OK))
		return error_new("unexpected argument '%s'; a recording is named with -i", text);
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
	{ 0, "children", OPTION_FLAG, FIELD(view.children),
	  "count at each call the samples of what it calls" },
	{ 0, "percent-limit", OPTION_VALUE, FIELD(view.percent_limit),
	  "leave out functions that have a smaller share", "PERCENT", percent_option },
	{ 'k', "vmlinux", OPTION_VALUE, FIELD(input.session.symbols.search.vmlinux),
	  "take the kernel's code and lines from this file", "FILE", kernel_option },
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

/* One that was given, and that the browser cannot honour; or NULL. */
static const char *text_option(const struct annotate_arguments *arguments)
{
	const struct annotation_options *view = &arguments->view;
	if (view->shows_lines || view->tells_all)
		return view->shows_lines ? "--print-line" : "--verbose";
	return view->skips_missing ? "--skip-missing" : arguments->colours ? "--stdio-color" : NULL;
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
	view->has_colours = arguments->colours ? arguments->colours == CHOICE_YES : terminal_allows_colours();
	AUTO(display_drop) struct display *display = NULL;
	TRY(browse_choose(arguments->choice, text_option(arguments), invocation, &display));
	AUTO(session_drop) struct session *session = NULL;
	TRY(input_open(&arguments->input, invocation, &session));
	if (view->children && !header_has_chains(session->header))
		return error_new(
			"%s has no call chains, which --children needs; record with profile or --call-graph",
			session->name);
	struct report_options table = { .groups = view->groups, .percent_limit = view->percent_limit };
	if (display)
		return browse_session(display, session,
				      (struct browse_request){ &table, view, .annotates = true });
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
		    "  perfwick annotate --children main\n"
		    "  perfwick annotate --stdio -l --percent-limit 5\n"
		    "  perfwick annotate --source-map /build/app=$HOME/app parse\n",
	.syntax = { { { annotate_options },
		      { browse_options, FIELD(choice) },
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
