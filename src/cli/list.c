/* perfwick list */

#include "cli/command.h"
#include "event/listing.h"

struct list_arguments {
	struct listing_options listing;
	const char *output;
};

#define FIELD(name) offsetof(struct list_arguments, name)
static const struct option_spec list_options[] = {
	{ 'd', "desc", OPTION_NOT, FIELD(listing.omits_descriptions),
	  "describe events; --no-desc gives names only" },
	{ 'v', "long-desc", OPTION_FLAG, FIELD(listing.is_verbose),
	  "show the fields of tracepoints, and each of several like PMUs" },
	{ 0, "details", OPTION_FLAG, FIELD(listing.shows_encodings), "show what each name stands for" },
	{ 0, "deprecated", OPTION_FLAG, FIELD(listing.shows_unsupported),
	  "include events that this machine lacks" },
	{ 0, "unit", OPTION_VALUE, FIELD(listing.pmu), "only the events of these PMUs", "GLOB",
	  string_option },
	{ 0, "cputype", OPTION_VALUE, FIELD(listing.core), "only those of one kind of core, such as atom",
	  "TYPE", string_option },
	{ 0, "raw-dump", OPTION_FLAG, FIELD(listing.names_only), "print only the names, on one line" },
	{ 'j', "json", OPTION_FLAG, FIELD(listing.as_json), "print JSON" },
	{ 'o', "output", OPTION_VALUE, FIELD(output), "write to a file", "FILE", string_option },
	{ 0 },
};

static const struct perf_flags perf_list_flags = {
	"djov", "cputype debug deprecated desc details json long-desc output raw-dump unit"
};

static struct wick_error *run(void *parsed, struct invocation *invocation)
{
	struct list_arguments *arguments = parsed;
	struct listing_options *options = &arguments->listing;
	if (options->as_json && options->names_only)
		return invocation_misuse(invocation,
					 error_new("list: --json and --raw-dump are two formats; give one"));
	options->kernel = command_kernel();
	options->notifier = terminal_notifier(false);
	options->wanted = invocation->operands;
	options->width = isatty(STDOUT_FILENO) && !arguments->output ? terminal_width() : 80;
	AUTO(text_release) struct text text = { 0 };
	TRY(listing_add(options, &text));
	TRY_ALLOC(!text.failed);
	if (arguments->output)
		return file_write(arguments->output, &text);
	struct sink sink = options->names_only ? terminal_sink() : invocation_paged_output(invocation);
	text_add(&sink.text, text.data, text.len);
	return sink_finish(&sink);
}

const struct command list_command = {
	.name = "list",
	.summary = "list the events that this machine has",
	.operands = "[hw|sw|cache|tracepoint|pmu|pfm|GLOB]...",
	.examples = "  perfwick list sw pmu\n"
		    "  perfwick list -v 'sched:*'\n",
	.syntax = { { { list_options } }, &perf_list_flags },
	.arguments_size = sizeof(struct list_arguments),
	.defaults = &(const struct list_arguments){ .output = NULL },
	.run = run,
};
