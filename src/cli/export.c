/* perfwick export */
#include "export/export.h"

#include <errno.h>

#include "base/spelling.h"
#include "cli/outputs.h"
#include "cli/progress.h"

#define FORMAT_NAMES "folded, pprof, firefox, speedscope, trace or jsonl"

struct export_arguments {
	struct input_arguments input;
	struct export_options export;
	const char *output;
};

static struct wick_error *format_option(void *field, const char *text)
{
	struct speller speller = { text };
	for (const struct export_format *format = export_formats; format->name; format++) {
		if (!strcmp(format->name, text)) {
			*(const struct export_format **)field = format;
			return NULL;
		}
		speller_offer(&speller, format->name);
	}
	return speller_advise(&speller, error_new("there is no format '%s'", text), "choose " FORMAT_NAMES);
}

#define FIELD(name) offsetof(struct export_arguments, name)
static const struct option_spec export_options[] = {
	{ 0, "format", OPTION_VALUE, FIELD(export.format),
	  "folded      for the FlameGraph scripts and inferno\n"
	  "pprof       for go tool pprof\n"
	  "firefox     for Firefox Profiler\n"
	  "speedscope  for speedscope\n"
	  "trace       Chrome's trace events, for Perfetto\n"
	  "jsonl       an object for each sample, for DuckDB and jq",
	  "FORMAT", format_option },
	{ 'o', "output", OPTION_VALUE, FIELD(output), "the file to write (standard output)", "FILE",
	  string_option },
	{ 'e', "event", OPTION_VALUE, FIELD(export.event),
	  "only this event (all; for folded, the one with\nthe most samples)", "NAME", string_option },
	{ 'q', "quiet", OPTION_FLAG, FIELD(input.quiet), "print nothing but errors" },
	{ 0 },
};

static struct wick_error *open_output(const struct export_arguments *arguments, struct output_file *file)
{
	const struct export_format *format = arguments->export.format;
	TRY(output_spare_inputs(arguments->output, &arguments->input));
	TRY(output_file_open(file, arguments->output, 0666));
	if (format->is_binary && isatty(file->fd))
		return error_new("%s is not text, and is not written to a terminal; name a file with -o",
				 format->name);
	/* What a plug-in prints must stay out of the export. */
	if (output_is_written_in_place(arguments->output) && arguments->input.session.screen &&
	    dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
		return error_from_errno(errno, "cannot set the plug-in's output apart");
	return NULL;
}

static struct wick_error *run(void *parsed, struct invocation *invocation)
{
	struct export_arguments *arguments = parsed;
	struct itrace_options *itrace = &arguments->input.session.itrace;
	if (!arguments->export.format)
		return invocation_misuse(invocation, error_new("export needs --format: " FORMAT_NAMES));
	if (arguments->export.format->follows_calls && itrace->fallback == ITRACE_FOR_PROFILE)
		itrace->fallback = ITRACE_FOR_SPANS;
	AUTO(session_drop) struct session *session = NULL;
	TRY(input_open(&arguments->input, invocation, &session));
	progress_yield_to(arguments->output);
	AUTO(output_file_close) struct output_file file = OUTPUT_FILE_INIT;
	TRY(open_output(arguments, &file));
	TRY(export_run(session, &arguments->export, &file));
	if (strcmp(arguments->output, "-") != 0)
		notify(&arguments->input.session.notifier, "wrote %s", arguments->output);
	return NULL;
}

static void release(void *parsed)
{
	input_release(&((struct export_arguments *)parsed)->input);
}

/* Viewers open source files by their paths. */
static const struct export_arguments defaults = {
	.input.session = { .symbols = { .inlines = true, .full_paths = true },
			   .itrace.fallback = ITRACE_FOR_PROFILE },
	.output = "-",
};

const struct command export_command = {
	.name = "export",
	.summary = "write a recording in another tool's format",
	.examples = "  perfwick export --format pprof -o cpu.pb.gz\n"
		    "  perfwick export --format firefox -i run*.data -o profile.json\n"
		    "  perfwick export --format folded | flamegraph.pl >flame.svg\n"
		    "  perfwick export --format jsonl | jq -r .function\n",
	.syntax = { { { export_options },
		      { input_options, FIELD(input) },
		      { filter_options, FIELD(input) },
		      FLEET_INPUT_GROUPS(FIELD(input.fleet)) },
		    .operand = input_operand },
	.arguments_size = sizeof(struct export_arguments),
	.defaults = &defaults,
	.run = run,
	.release = release,
};
