/* perfwick top */
#include <errno.h>

#include "cli/input.h"
#include "cli/notices.h"
#include "cli/recording.h"
#include "cli/source_options.h"
#include "cli/table_options.h"
#include "cli/top_views.h"
#include "event/syntax.h"

#define SHORTEST_DELAY 0.1
#define LONGEST_DELAY 86400

struct top_arguments {
	struct recording_arguments recording; /* first, since the shared tables describe it */
	struct input_arguments input;
	struct top_view view;
	struct browse_choice choice;
	uint64_t max_frames;
};

DEFINE_OPTION_PARSER(user_choice)

static struct wick_error *delay_option(void *field, const char *text)
{
	double *delay = field;
	return parse_real(text, delay) && *delay >= SHORTEST_DELAY && *delay <= LONGEST_DELAY
		       ? NULL
		       : error_new("'%s' is not a number of seconds from %g to %d", text, SHORTEST_DELAY,
				   LONGEST_DELAY);
}

/* Past the method, a size and "defer", the words are those of report -g. */
static size_t length_of_method(const char *text)
{
	size_t length = strcspn(text, ",");
	AUTO(heap_drop) char *first = strndup(text, length);
	if (!first || !has_word("fp dwarf live lbr no", first))
		return 0;
	while (text[length] &&
	       (strspn(text + length + 1, "0123456789") || starts_with(text + length, ",defer")))
		length += 1 + strcspn(text + length + 1, ",");
	return length;
}

static struct wick_error *chains_option(void *field, const char *text)
{
	struct top_arguments *arguments = field;
	struct call_graph *recorded = &arguments->recording.record.call_graph;
	size_t length = text ? length_of_method(text) : 0;
	if (!recorded->method)
		recorded->method = CALL_GRAPH_FP;
	AUTO(heap_drop) char *method = length ? strndup(text, length) : NULL;
	if (length)
		TRY(method ? call_graph_parse(recorded, method) : error_no_memory());
	return text && text[length] ? chain_options_parse(&arguments->view.table.chains, text + length)
				    : NULL;
}

#define FIELD(name) offsetof(struct top_arguments, name)
#define SAMPLING(name) FIELD(recording.record.name)
static const struct option_spec top_options[] = {
	{ 'd', "delay", OPTION_VALUE, FIELD(view.delay), "seconds between refreshes (2)", "SECONDS",
	  delay_option },
	{ 'z', "zero", OPTION_FLAG, FIELD(view.zeroes), "show only the samples since the last refresh" },
	{ 'E', "entries", OPTION_VALUE, FIELD(view.table.most_rows), "show only so many rows", "N",
	  count_option },
	{ 'F', "freq", OPTION_VALUE, SAMPLING(frequency), "samples a second, or max (4000)", "RATE",
	  frequency_option },
	{ 'g', NULL, OPTION_ACTION, 0, "the same as --call-graph fp", NULL, chains_option },
	{ 0, "call-graph", OPTION_VALUE, 0,
	  "fp, dwarf, live or lbr, as for record; then perhaps\na style, as for report -g", "METHOD",
	  chains_option },
	{ 0, "max-stack", OPTION_VALUE, FIELD(max_frames), "keep only the innermost N frames", "N",
	  count_option },
	{ 'K', "hide_kernel_symbols", OPTION_FLAG, SAMPLING(only_user), "take no samples in the kernel" },
	{ 'U', "hide_user_symbols", OPTION_FLAG, SAMPLING(only_kernel), "take no samples in user space" },
	{ 'u', "uid", OPTION_VALUE, SAMPLING(user), "keep only one user's samples", "USER",
	  user_choice_option },
	{ 0, "all-cgroups", OPTION_FLAG, SAMPLING(sideband.cgroups),
	  "note each sample's cgroup, for -s cgroup" },
	{ 0, "comms", OPTION_VALUE, FIELD(input.session.filter.comms), "only threads with these names",
	  "NAMES", strings_option },
	{ 0, "dsos", OPTION_VALUE, FIELD(input.session.filter.dsos), "only samples in these binaries",
	  "NAMES", strings_option },
	{ 0, "symbols", OPTION_VALUE, FIELD(input.session.filter.symbols), "only samples in these functions",
	  "NAMES", strings_option },
	{ 0, "fields", OPTION_VALUE, FIELD(view.table.fields), FIELDS_HELP, "FIELDS", string_option },
	{ 0, "stdio", OPTION_FLAG, FIELD(choice.stdio), "print a table at each refresh, even on a terminal" },
	{ 0, "tui", OPTION_FLAG, FIELD(choice.tui), "open the browser (the default on a terminal)" },
	{ 0 },
};

static struct wick_error *check(const struct top_arguments *arguments)
{
	if (arguments->recording.record.only_user && arguments->recording.record.only_kernel)
		return error_new("-K and -U together leave nothing to show");
	return source_paths_check(&arguments->view.annotation.paths);
}

static struct wick_error *prepare(struct top_arguments *arguments, struct invocation *invocation)
{
	struct record_options *sampling = &arguments->recording.record;
	struct session_options *reading = &arguments->input.session;
	struct report_options *table = &arguments->view.table;
	TRY(recording_prepare(&arguments->recording, invocation));
	TRY(event_specs_refuse_traces(&sampling->events));
	sampling->contents.cpu = true;
	reading->max_frames = (uint32_t)MIN(arguments->max_frames, UINT32_MAX);
	reading->symbols.search.processes = *target_tasks(&sampling->target);
	table->omits_comm = true;
	return input_prepare(&arguments->input, invocation);
}

static struct wick_error *watch(struct top_arguments *arguments, struct display *display, int signals)
{
	struct record_options *sampling = &arguments->recording.record;
	struct session_options *reading = &arguments->input.session;
	notices_set_mode(display ? NOTICES_KEPT : NOTICES_PRINTED);
	AUTO(top_release) struct top top = TOP_INIT;
	top.sums.is_browsed = display;
	struct wick_error *error = top_start(&top, sampling, reading, &arguments->view.table);
	if (error)
		return error_first(error, top_stop(&top));
	return top_view_run(&arguments->view, &(struct top_stage){ &top, display, signals });
}

static struct wick_error *run(void *parsed, struct invocation *invocation)
{
	struct top_arguments *arguments = parsed;
	struct wick_error *error = check(arguments);
	if (error)
		return invocation_misuse(invocation, error_wrap(error, "top"));
	TRY(prepare(arguments, invocation));
	AUTO(display_drop) struct display *display = NULL;
	TRY(browse_choose(arguments->choice, browse_chain_option(&arguments->view.table), invocation,
			  &display));
	struct caught_signals signals;
	TRY(signals_catch(&signals));
	error = watch(arguments, display, signals.fd);
	/* Ctrl-C is the usual way out, as in perf. */
	int received = signals_release(&signals);
	invocation->signal = received == SIGINT ? 0 : received;
	if (error && error_code(error) == EPIPE) {
		error_free(MOVE(error));
		invocation->signal = SIGPIPE;
	}
	invocation->status = error ? invocation->status : 0;
	return error;
}

static void release(void *parsed)
{
	struct top_arguments *arguments = parsed;
	recording_release(&arguments->recording);
	input_release(&arguments->input);
	vec_release(&arguments->view.table.widths);
	source_paths_release(&arguments->view.annotation.paths);
}

const struct command top_command = {
	.name = "top",
	.summary = "watch the hottest functions as they run",
	.operand_hint = "top watches what is running already; name it with -p",
	.examples = "  perfwick top -p 1234 --call-graph live\n"
		    "  perfwick top -a -s comm,dso\n"
		    "  perfwick top -p 1234 --stdio -d 5 -E 10\n",
	.syntax = { { { top_options },
		      { target_options, SAMPLING(target) },
		      { selection_options, FIELD(recording.selection), "exclude-perf" },
		      { sampling_options, 0, "no-buildid-cache off-cpu" },
		      { table_options, FIELD(view.table) },
		      { source_path_options, FIELD(view.annotation.paths) } },
		    &perf_top_flags },
	.uses_store = true,
	.arguments_size = sizeof(struct top_arguments),
	.defaults = &(const struct top_arguments){ .input = PROFILE_INPUT_DEFAULTS,
						   .view = { .table.children = true, .delay = 2 } },
	.run = run,
	.release = release,
};
