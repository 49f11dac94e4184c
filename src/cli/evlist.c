/* perfwick evlist */
#include "cli/input.h"
#include "script/event_list.h"
#include "session/wholeness.h"

struct evlist_arguments {
	struct input_arguments input;
	struct event_list_options view;
};

#define FIELD(name) offsetof(struct evlist_arguments, name)
static const struct option_spec evlist_options[] = {
	{ 'v', "verbose", OPTION_FLAG, FIELD(view.attributes), "show all of each event's attributes" },
	{ 'F', "freq", OPTION_FLAG, FIELD(view.rates), "show each event's frequency or period" },
	{ 'g', "group", OPTION_FLAG, FIELD(view.groups), "show which events were counted as a group" },
	{ 0, "trace-fields", OPTION_FLAG, FIELD(view.trace_fields), "show the fields of tracepoints" },
	{ 0 },
};

static struct wick_error *run(void *parsed, struct invocation *invocation)
{
	struct evlist_arguments *arguments = parsed;
	const struct event_list_options *view = &arguments->view;
	if (view->groups && (view->attributes || view->rates || view->trace_fields))
		return invocation_misuse(invocation,
					 error_new("evlist: -g goes with none of -v, -F and --trace-fields"));
	AUTO(session_drop) struct session *session = NULL;
	input_leave_undecoded(&arguments->input);
	TRY(input_open(&arguments->input, invocation, &session));
	struct sink sink = terminal_sink();
	struct wick_error *error = event_list_add(session->header, view, &sink.text);
	if (error)
		sink.text.len = 0;
	TRY(error_first(error, sink_finish(&sink)));
	return session_check_whole(session);
}

static void release(void *arguments)
{
	input_release(&((struct evlist_arguments *)arguments)->input);
}

const struct command evlist_command = {
	.name = "evlist",
	.summary = "list the events of a recording",
	.examples = "  perfwick evlist -F\n"
		    "  perfwick evlist -v -i old.data\n",
	.syntax = { { { evlist_options }, { source_options, FIELD(input) } }, &perf_evlist_flags },
	.arguments_size = sizeof(struct evlist_arguments),
	.defaults = &(const struct evlist_arguments){ { .is_offline = true } },
	.run = run,
	.release = release,
};
