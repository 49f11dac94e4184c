/* perfwick record */
#include <inttypes.h>
#include <stdio.h>

#include "cli/attr_log.h"
#include "cli/record_options.h"

static struct wick_error *show_plan(struct record_options *options, struct invocation *invocation)
{
	AUTO(plan_release) struct plan plan = { 0 };
	TRY(plan_make(&plan, options));
	invocation->status = 0;
	struct sink sink = terminal_sink();
	attr_log_add_specs(&plan.events, &sink.text);
	return sink_finish(&sink);
}

/* Scripts that run perf look for its own two lines. */
static void tell_totals(const struct record_options *options, const struct record_totals *totals,
			bool is_dated, const struct invocation *invocation)
{
	double megabytes = (double)totals->bytes.written / (double)MIB(1);
	if (!options->notifier.emit || strcmp(path_base(*invocation->words), "perf") != 0) {
		notify(&options->notifier, "wrote %s%" PRIu64 " samples (%.3f MB) to %s%s",
		       totals->trace ? "a trace and " : "", totals->health.samples, megabytes,
		       strcmp(options->output, "-") ? options->output : "standard output",
		       is_dated ? ".<time>" : "");
		return;
	}
	AUTO(text_release) struct text path = { 0 };
	text_add_printable(&path, options->output);
	text_add_string(&path, is_dated ? ".<timestamp>" : "");
	if (!totals->trace)
		text_format(&path, " (%" PRIu64 " samples)", totals->health.samples);
	fprintf(stderr,
		"[ perf record: Woken up %" PRIu64 " times to write data ]\n"
		"[ perf record: Captured and wrote %.3f MB %s ]\n",
		totals->wakeups, megabytes, text_string(&path));
}

static struct wick_error *run(void *parsed, struct invocation *invocation)
{
	struct record_arguments *own = parsed;
	struct recording_arguments *arguments = &own->recording;
	struct record_options *options = &arguments->record;
	bool is_dated = options->dates_output || options->switching.is_on;
	if (!options->output)
		options->output =
			is_pipe(STDOUT_FILENO) && !arguments->only_plans && !is_dated ? "-" : "perf.data";
	TRY(recording_prepare(arguments, invocation));
	if (arguments->only_plans)
		return show_plan(options, invocation);
	vec_each(spec, &options->events)
		if (own->verbosity && spec->filter && event_is_intel_pt(spec))
			notify(&options->notifier, "Address filter: %s", spec->filter);
	AUTO(attr_log_release) struct attr_log log = attr_log_over(options->kernel, own->verbosity);
	options->kernel = own->verbosity ? &log.kernel : options->kernel;
	TRY(recording_check_output(options->output));
	if (arguments->embeds && recording_file_is_fixed(options->output))
		return error_new(
			"--embed-symbols needs an ordinary file; name one with -o, or pipe the recording through 'perfwick inject --embed-symbols'");
	struct record_totals totals = { 0 };
	TRY(recording_make(arguments, invocation, &totals, &(struct workload){ 0 }));
	recording_tell_death(options, invocation);
	health_tell(&totals.health, &options->notifier);
	tell_totals(options, &totals, is_dated, invocation);
	if (!arguments->embeds || is_dated)
		return NULL;
	AUTO(text_release) struct text new_name = { 0 };
	TRY(recording_find_again(options, &totals, &new_name));
	return recording_embed(options, invocation, &options->notifier);
}

const struct command record_command = {
	.name = "record",
	.summary = "take samples and store them in a recording",
	.operands = "[-- COMMAND [ARGUMENTS]]",
	.examples = "  perfwick record --call-graph live -z -- ./program\n"
		    "  perfwick record -g -p 1234 -- sleep 10\n",
	.syntax = { { { record_options },
		      { record_content_options },
		      { record_course_options },
		      RECORDING_OPTION_GROUPS },
		    &perf_record_flags },
	.uses_store = true,
	.arguments_size = sizeof(struct record_arguments),
	.defaults = &(const struct record_arguments){ .verbosity = 0 },
	.run = run,
	.release = recording_release,
};
