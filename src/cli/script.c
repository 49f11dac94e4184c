/* perfwick script */
#include "script/script.h"
#include "session/wholeness.h"

#include "cli/command.h"
#include "cli/input.h"
#include "perfdata/stat_records.h"
#include "script/header_text.h"
#include "script/script_counts.h"

struct script_arguments {
	struct input_arguments input;
	struct script_options view;
	bool header, header_only, full_header;
};

DEFINE_OPTION_PARSER(script_fields)

static struct wick_error *choose_trace(struct script_arguments *arguments, const char *fields,
				       const char *letters)
{
	arguments->view.style.nanoseconds = true;
	TRY(script_fields_parse(&arguments->view.fields, fields));
	return itrace_options_parse(&arguments->input.session.itrace, letters);
}

static struct wick_error *calls_option(void *arguments, const char *text)
{
	(void)text;
	((struct script_arguments *)arguments)->view.fields.widens_dsos = true;
	return choose_trace(arguments, "-ip,-addr,-event,-period,+callindent", "cewp");
}

static struct wick_error *returns_option(void *arguments, const char *text)
{
	(void)text;
	return choose_trace(arguments, "-ip,-addr,-event,-period,+callindent,+flags", "crewp");
}

static struct wick_error *instructions_option(void *arguments, const char *text)
{
	bool is_raw = !text || !*text || !strcmp(text, "raw");
	if (!is_raw && strcmp(text, "disasm") != 0)
		return error_new("'%s' is neither raw nor disasm", text);
	return choose_trace(arguments, is_raw ? "-event,-period,+insn" : "-event,-period,+disasm", "i0nse");
}

#define FIELD(name) offsetof(struct script_arguments, name)
#define SHOW(kind, name, what)                                                                               \
	{                                                                                                    \
		0, "show-" kind "-events", OPTION_FLAG, FIELD(view.shows.name), "print " what                \
	}
static const struct option_spec script_options[] = {
	{ 'F', "fields", OPTION_VALUE, FIELD(view.fields),
	  "what to print, or with + and - what to add and drop;\n"
	  "hw:, sw:, raw:, trace: or synth: limits it to those events.\n"
	  "comm pid tid cpu misc tod time period event trace addr\n"
	  "data_src weight ins_lat retire_lat cgroup ip sym symoff\n"
	  "dso dsoff srcline iregs uregs brstack brstacksym\n"
	  "brstackoff phys_addr data_page_size code_page_size\n"
	  "flags ipc callindent synth insn insnlen disasm machine_pid\n"
	  "vcpu brstackinsn brstackinsnlen brstackdisasm",
	  "FIELDS", script_fields_option },
	{ 'G', "hide-call-graph", OPTION_FLAG, FIELD(view.hides_chains), "print no call chains" },
	{ 0, "stop-bt", OPTION_VALUE, FIELD(view.limits.last_callers), "end call chains at these functions",
	  "NAMES", strings_option },
	{ 0, "max-blocks", OPTION_VALUE, FIELD(view.limits.blocks),
	  "print only the last N blocks for brstackinsn", "N", count_option },
	{ 0, "addr-range", OPTION_VALUE, FIELD(input.session.filter.address_range),
	  "an address in -S stands for this many bytes", "N", count_option },
	{ 0, "no-merge-callchains", OPTION_FLAG, FIELD(view.keeps_deferred_apart),
	  "print deferred call chains apart from their samples" },
	{ 0, "ns", OPTION_FLAG, FIELD(view.style.nanoseconds), "print times in nanoseconds" },
	{ 0, "reltime", OPTION_FLAG, FIELD(view.style.since_first), "count times from the first line" },
	{ 0, "deltatime", OPTION_FLAG, FIELD(view.style.since_previous), "count times from the line before" },
	{ 'L', "Latency", OPTION_FLAG, FIELD(view.style.is_narrow),
	  "print commands and CPUs in narrow columns" },
	{ 0, "call-trace", OPTION_ACTION, 0, "print a trace's calls, indented by their depth", NULL,
	  calls_option },
	{ 0, "call-ret-trace", OPTION_ACTION, 0, "the same with its returns", NULL, returns_option },
	{ 0, "graph-function", OPTION_VALUE, FIELD(view.graph_functions),
	  "with either, only these functions and what they call", "NAMES", strings_option },
	{ 0, "insn-trace", OPTION_ATTACHED, 0, "print a trace's instructions, raw or as disasm (raw)", "FORM",
	  instructions_option },
	{ 0, "xed", OPTION_FLAG, FIELD(view.fields.disassembles), "print disasm in place of insn" },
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
	return !script_fields_are_default(&view->fields) || view->graph_functions.strings.len ||
	       filter_is_of_tasks(filter) || filter_is_of_code(filter) || filter->cpus.len || filter->time ||
	       arguments->input.session.screen || view->switch_on || view->switch_off;
}

static struct wick_error *run(void *parsed, struct invocation *invocation)
{
	struct script_arguments *arguments = parsed;
	const struct filter_options *filter = &arguments->input.session.filter;
	if (filter->address_range && !filter->symbols.strings.len)
		return invocation_misuse(invocation, error_new("script: --addr-range needs addresses in -S"));
	if (arguments->view.dumps || arguments->view.dumps_unordered)
		arguments->view.hides_packets = input_leave_undecoded(&arguments->input);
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
		return sink_finish(&sink) ?: session_check_whole(session);
	return holds_counts ? script_print_counts(session, &sink) : script_print(session, view, &sink);
}

static void release(void *parsed)
{
	struct script_arguments *arguments = parsed;
	input_release(&arguments->input);
	string_list_release(&arguments->view.graph_functions);
	string_list_release(&arguments->view.limits.last_callers);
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
