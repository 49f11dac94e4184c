/* perfwick script */
#include "view/script.h"

#include "cli/command.h"
#include "cli/input.h"
#include "view/header_text.h"

struct script_arguments {
	struct input_arguments input;
	struct script_options view;
	bool header, header_only;
};

DEFINE_OPTION_PARSER(script_fields)

#define FIELD(name) offsetof(struct script_arguments, name)
static const struct option_spec script_options[] = {
	{ 'F', "fields", OPTION_VALUE, FIELD(view.fields),
	  "what to print, or with + and - what to add and drop;\n"
	  "hw:, sw: or trace: in front limits it to those events.\n"
	  "comm pid tid cpu misc time period event trace addr ip\n"
	  "sym symoff dso dsoff srcline weight ins_lat retire_lat\n"
	  "iregs uregs phys_addr data_page_size code_page_size",
	  "FIELDS", script_fields_option },
	{ 'G', "hide-call-graph", OPTION_FLAG, FIELD(view.hides_chains), "print no call chains" },
	{ 0, "no-merge-callchains", OPTION_FLAG, FIELD(view.keeps_deferred_apart),
	  "print deferred call chains apart from their samples" },
	{ 0, "ns", OPTION_FLAG, FIELD(view.nanoseconds), "print times in nanoseconds" },
	{ 0, "header", OPTION_FLAG, FIELD(header), "describe the recording first" },
	{ 0, "header-only", OPTION_FLAG, FIELD(header_only), "describe the recording, and stop" },
	{ 0 },
};

static struct wick_error *run(void *parsed, struct invocation *invocation)
{
	struct script_arguments *arguments = parsed;
	AUTO(session_drop) struct session *session = NULL;
	TRY(input_open(&arguments->input, invocation, &session));
	struct sink sink = invocation_paged_output(invocation);
	if (arguments->header || arguments->header_only)
		header_text_add(session, &sink.text);
	return arguments->header_only ? sink_finish(&sink) : script_print(session, &arguments->view, &sink);
}

static void release(void *arguments)
{
	input_release(&((struct script_arguments *)arguments)->input);
}

const struct command script_command = {
	.name = "script",
	.summary = "print every sample of a recording",
	.examples = "  perfwick script -F +pid,+srcline\n"
		    "  perfwick record -g -o - -- ./program | perfwick script\n",
	.syntax = { { { script_options }, { input_options, FIELD(input) }, { filter_options, FIELD(input) } },
		    &perf_script_flags,
		    input_operand },
	.arguments_size = sizeof(struct script_arguments),
	.defaults = &(const struct script_arguments){ INPUT_DEFAULTS },
	.run = run,
	.release = release,
};
