/* perfwick repair */
#include "cli/input.h"
#include "cli/interrupts.h"
#include "cli/progress.h"
#include "cli/recording.h"
#include "inject/inject.h"
#include "perfdata/output_folder.h"

struct repair_arguments {
	struct input_arguments input;
	struct inject_options copying;
};

static struct wick_error *input_option(void *field, const char *text)
{
	return *(const char **)field ? error_new("only one recording can be repaired at a time")
				     : string_option(field, text);
}

static struct wick_error *operand(void *parsed, const char *text)
{
	return input_option(&((struct repair_arguments *)parsed)->copying.input, text);
}

#define FIELD(name) offsetof(struct repair_arguments, name)
static const struct option_spec repair_options[] = {
	{ 'i', "input", OPTION_VALUE, FIELD(copying.input),
	  "the recording, or - for standard input (perf.data)", "FILE", input_option },
	{ 'o', "output", OPTION_VALUE, FIELD(copying.output),
	  "the copy, or - for standard output (the input's\nname with .repaired)", "FILE", string_option },
	{ 'f', "force", OPTION_FLAG, FIELD(copying.force), "read a recording that belongs to another user" },
	{ 'q', "quiet", OPTION_FLAG, FIELD(input.quiet), "print nothing but errors" },
	{ 0 },
};

static struct wick_error *run(void *parsed, struct invocation *invocation)
{
	struct repair_arguments *arguments = parsed;
	struct inject_options *options = &arguments->copying;
	if (!options->input)
		options->input = input_usual_path();
	AUTO(text_release) struct text name = { 0 };
	path_add_trimmed(&name, strcmp(options->input, "-") ? options->input : "perf.data");
	text_add_string(&name, ".repaired");
	options->output = options->output ? options->output : text_string(&name);
	TRY_ALLOC(!name.failed);
	TRY(recording_check_output(options->output));
	TRY(input_prepare(&arguments->input, invocation));
	options->symbols = arguments->input.session.symbols;
	options->notifier = arguments->input.session.notifier;
	options->progress = progress_follow_copy(options->input, options->output, &options->notifier);
	return input_blame_pipe(options->input, inject_run(options));
}

static void release(void *arguments)
{
	input_release(&((struct repair_arguments *)arguments)->input);
}

const struct command repair_command = {
	.name = "repair",
	.summary = "copy what is left of an incomplete or damaged recording, so that perf opens it",
	.operands = "[RECORDING]",
	.examples = "  perfwick repair                     writes perf.data.repaired\n"
		    "  perfwick repair cut.data -o whole.data\n",
	.syntax = { { { repair_options } }, .operand = operand },
	.uses_store = true,
	.arguments_size = sizeof(struct repair_arguments),
	.defaults = &(const struct repair_arguments){ { .is_offline = true },
						      { .repairs = true, .hold_signals = interrupts_hold } },
	.run = run,
	.release = release,
};
