/* perfwick script */
#include "view/script.h"

#include "cli/command.h"
#include "cli/input.h"
#include "perfdata/stat_records.h"
#include "view/header_text.h"
#include "view/script_counts.h"

struct script_arguments {
	struct input_arguments input;
	struct script_options view;
	bool header, header_only, full_header;
};

DEFINE_OPTION_PARSER(script_fields)

#define FIELD(name) offsetof(struct script_arguments, name)
#define SHOW(kind, name, what)                                                                               \
	{                                                                                                    \
		0, "show-" kind "-events", OPTION_FLAG, FIELD(view.shows.name), "print " what                \
	}
static const struct option_spec script_options[] = {
	{ 'F', "fields", OPTION_VALUE, FIELD(view.fields),
	  "what to print, or with + and - what to add and drop;\n"
	  "hw:, sw: or trace: in front limits it to those events.\n"
	  "comm pid tid cpu misc tod time period event trace addr\n"
	  "data_src weight ins_lat retire_lat cgroup ip sym symoff\n"
	  "dso dsoff srcline iregs uregs brstack brstacksym\n"
	  "brstackoff phys_addr data_page_size code_page_size",
	  "FIELDS", script_fields_option },
	{ 'G', "hide-call-graph", OPTION_FLAG, FIELD(view.hides_chains), "print no call chains" },
	{ 0, "no-merge-callchains", OPTION_FLAG, FIELD(view.keeps_deferred_apart),
	  "print deferred call chains apart from their samples" },
	{ 0, "ns", OPTION_FLAG, FIELD(view.style.nanoseconds), "print times in nanoseconds" },
	{ 0, "reltime", OPTION_FLAG, FIELD(view.style.since_first), "count times from the first line" },
	{ 0, "deltatime", OPTION_FLAG, FIELD(view.style.since_previous), "count times from the line before" },
	{ 'L', "Latency", OPTION_FLAG, FIELD(view.style.is_narrow),
	  "print commands and CPUs in narrow columns" },
	SHOW("task", tasks, "threads' names, forks and exits"),
	SHOW("mmap", mappings, "mappings"),
	SHOW("switch", switches, "context switches"),
	SHOW("namespace", namespaces, "threads' namespaces"),
	SHOW("cgroup", cgroups, "new cgroups"),
	SHOW("lost", losses, "where records were lost"),
	SHOW("round", rounds, "the ends of rounds, and keep the file's order"),
	SHOW("bpf", bpf, "BPF programs and the kernel's new symbols"),
	SHOW("text-poke", text_pokes, "changes to the kernel's code"),
	{ 0, "switch-on", OPTION_VALUE, FIELD(view.switch_on), "print samples only after one of this event",
	  "EVENT", string_option },
	{ 0, "switch-off", OPTION_VALUE, FIELD(view.switch_off), "print none after one of this event",
	  "EVENT", string_option },
	{ 0, "show-on-off-events", OPTION_FLAG, FIELD(view.shows_on_and_off),
	  "print the samples that switch, too" },
	{ 'D', "dump-raw-trace", OPTION_FLAG, FIELD(view.dumps), "print every record in full, too" },
	{ 0, "dump-unsorted-raw-trace", OPTION_FLAG, FIELD(view.dumps_unordered),
	  "the same in the file's order" },
	{ 0, "header", OPTION_FLAG, FIELD(header), "describe the recording first" },
	{ 0, "header-only", OPTION_FLAG, FIELD(header_only), "describe the recording, and stop" },
	{ 'I', "show-info", OPTION_FLAG, FIELD(full_header), "add the machine's topology to either" },
	{ 0 },
};

/* Whether the user wants only some samples, or other fields. */
static bool chooses(const struct script_arguments *arguments)
{
	const struct script_options *view = &arguments->view;
	const struct filter_options *filter = &arguments->input.session.filter;
	for (const struct field_choice *kind = view->fields.kinds; kind < view->fields.kinds + EVENT_KINDS;
	     kind++)
		if (kind->added || kind->removed || kind->replaces_defaults)
			return true;
	return filter_is_of_tasks(filter) || filter_is_of_code(filter) || filter->cpus.len || filter->time ||
	       view->switch_on || view->switch_off;
}

static struct wick_error *run(void *parsed, struct invocation *invocation)
{
	struct script_arguments *arguments = parsed;
	if (arguments->view.dumps || arguments->view.dumps_unordered)
		arguments->input.session.itrace = (struct itrace_options){ ITRACE_UNDECODED };
	AUTO(session_drop) struct session *session = NULL;
	TRY(input_open(&arguments->input, invocation, &session));
	const struct notifier *notifier = &session->options->notifier;
	if (arguments->full_header && !arguments->header && !arguments->header_only)
		notify(notifier, "-I adds to --header, and changes nothing without it");
	const struct script_options *view = &arguments->view;
	bool holds_counts = header_only_counts(session->header) && !view->dumps && !view->dumps_unordered;
	if (holds_counts && !arguments->header_only && (session->recordings.len > 1 || chooses(arguments)))
		return error_new("%s holds counts, which are printed whole and one recording at a time",
				 session->name);
	struct sink sink = invocation_paged_output(invocation);
	if (arguments->header || arguments->header_only)
		header_text_add(session, arguments->full_header, &sink.text);
	if (arguments->header_only)
		return sink_finish(&sink);
	return holds_counts ? script_print_counts(session, &sink) : script_print(session, view, &sink);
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
	.defaults = &(const struct script_arguments){ INPUT_DEFAULTS,
						      .input.session.itrace.fallback = ITRACE_FOR_SCRIPT },
	.run = run,
	.release = release,
};
