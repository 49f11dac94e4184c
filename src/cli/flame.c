/* perfwick flame */
#include "view/flame.h"

#include "cli/command.h"
#include "cli/input.h"

struct flame_arguments {
	struct input_arguments input;
	struct flame_options view;
};

static struct wick_error *output_option(void *field, const char *text)
{
	TRY(flame_check_output(text));
	return string_option(field, text);
}

#define FIELD(name) offsetof(struct flame_arguments, name)
static const struct option_spec flame_options[] = {
	{ 'o', "output", OPTION_VALUE, FIELD(view.output),
	  "NAME.html, NAME.svg, or - for SVG on standard output\n(perf.html)", "FILE", output_option },
	{ 'e', "event", OPTION_VALUE, FIELD(view.event), "the event to draw (the one with the most samples)",
	  "NAME", string_option },
	{ 'q', "quiet", OPTION_FLAG, FIELD(input.quiet), "print nothing but errors" },
	{ 0 },
};

static struct wick_error *run(void *parsed, struct invocation *invocation)
{
	struct flame_arguments *arguments = parsed;
	AUTO(session_drop) struct session *session = NULL;
	TRY(input_open(&arguments->input, invocation, &session));
	TRY(flame_draw(session, &arguments->view));
	if (strcmp(arguments->view.output, "-") != 0)
		notify(&arguments->input.session.notifier, "wrote %s", arguments->view.output);
	return NULL;
}

static void release(void *arguments)
{
	input_release(&((struct flame_arguments *)arguments)->input);
}

const struct command flame_command = {
	.name = "flame",
	.summary = "draw a recording as a flame graph",
	.examples = "  perfwick flame -i perf.data -o perf.html\n"
		    "  perfwick flame --comms cc1 -o compiler.svg\n",
	.syntax = { { { flame_options },
		      { input_options, FIELD(input) },
		      { filter_options, FIELD(input) } } },
	.arguments_size = sizeof(struct flame_arguments),
	.defaults = &(const struct flame_arguments){ INPUT_DEFAULTS, { "perf.html" } },
	.run = run,
	.release = release,
};
