/* perfwick profile */
#include "base/clock.h"
#include "cli/input.h"
#include "cli/progress.h"
#include "cli/recording.h"
#include "event/syntax.h"
#include "flame/overview.h"
#include "kernel/counts.h"
#include "kernel/time_spent.h"

enum {
	/* A prime, so that sampling does not fall into step with a timer of the program's. */
	PROFILE_FREQUENCY = 1999,
	PROFILE_ZSTD_LEVEL = 3,
};

#define FIELD(name) offsetof(struct recording_arguments, record.name)
static const struct option_spec profile_options[] = {
	{ 'o', "output", OPTION_VALUE, FIELD(output),
	  "the recording (perf.data); the flame graph gets\nthe same name with .html", "FILE",
	  string_option },
	{ 'F', "freq", OPTION_VALUE, FIELD(frequency), "samples a second, or max (1999)", "RATE",
	  frequency_option },
	{ 0, "call-graph", OPTION_VALUE, FIELD(call_graph), "as for record (live)", "METHOD",
	  call_graph_option },
	{ 0, "no-embed-symbols", OPTION_NOT, offsetof(struct recording_arguments, embeds),
	  "leave the names and lines out of the recording" },
	{ 0, "no-source", OPTION_FLAG, offsetof(struct recording_arguments, omits_source),
	  "leave the text of hot source lines out of the page" },
	{ 0 },
};

static const struct option_hint hints[] = {
	{ "-g", "stacks are always recorded, and --call-graph says how" },
	{ "--wall", "--off-cpu records waiting time, and shows it with the rest" },
	{ 0 },
};

static bool watches_only_command(const struct record_options *options)
{
	const struct target_options *target = &options->target;
	return !target->pids.len && !target->tids.len && !target->cpus.len && !target->all_cpus &&
	       !target->cgroups.len;
}

static struct wick_error *check(const struct record_options *options, const struct invocation *invocation)
{
	if (!*invocation->operands && watches_only_command(options))
		return error_new("nothing to profile; give a command after --, or a process with -p");
	const char *ending = strrchr(options->output, '.');
	if (output_is_written_in_place(options->output) ||
	    (ending && has_word(".html .htm .svg .png .pdf .folded .json .txt", ending)))
		return error_new("-o names the recording, an ordinary file such as run.data, and not %s",
				 options->output);
	return NULL;
}

static struct lifetime lifetime_of(const struct workload *workload, bool is_whole)
{
	return (struct lifetime){ workload->ended - workload->began,
				  clock_nanoseconds(workload->usage.ru_utime),
				  clock_nanoseconds(workload->usage.ru_stime), is_whole };
}

/* Of the tasks that were named, so far. It is zero if there are none, or one is gone. */
static struct lifetime read_account(const struct record_options *options)
{
	const struct target_options *target = &options->target;
	struct lifetime sum = { 0 };
	if (target_kind_of(target) != TARGET_TASKS || target->cpus.len)
		return sum;
	vec_each(task, target_tasks(target)) {
		struct time_spent time;
		if (!(target->pids.len ? time_spent_by_process : time_spent_by_thread)(options->kernel, *task,
										       &time))
			return (struct lifetime){ 0 };
		sum = (struct lifetime){ clock_now(), sum.user + time.user, sum.system + time.system };
	}
	return sum;
}

static struct lifetime lifetime_since(struct lifetime before, const struct record_options *options)
{
	struct lifetime now = read_account(options);
	if (!before.elapsed || !now.elapsed || now.user < before.user || now.system < before.system)
		return (struct lifetime){ 0 };
	return (struct lifetime){ now.elapsed - before.elapsed, now.user - before.user,
				  now.system - before.system };
}

static struct wick_error *check_clock(const struct record_options *options)
{
	bool has_clock = !options->events.len;
	vec_each(spec, &options->events)
		has_clock |= attr_is_clock(&spec->attr);
	return options->off_cpu && !has_clock
		       ? error_new(
				 "--off-cpu weighs waiting against running time, so -e must include cpu-clock")
		       : NULL;
}

static void tell_of_no_samples(const struct record_options *options, const struct header *header,
			       struct lifetime life)
{
	const struct event *event = *header->events.items;
	const struct event_spec recorded = { .attr = event->attr, .name = (char *)event->name };
	const struct notifier *notifier = &options->notifier;
	bool lacks_kernel = event->attr.flags & ATTR_EXCLUDE_KERNEL;
	if (count_is_blind(&recorded))
		notify(notifier,
		       "no samples, so no flame graph: %s happens only in the kernel, which was not sampled; that needs root or CAP_PERFMON",
		       event->name);
	else if (!(event->attr.flags & ATTR_FREQ) && event->attr.period == 1)
		notify(notifier, "no samples, so no flame graph: %s never happened", event->name);
	else if (!attr_measures_work(&event->attr))
		notify(notifier,
		       "no samples, so no flame graph: %s happened too seldom; -c 1 samples each one",
		       event->name);
	else if (lacks_kernel && life.system >= NOTABLE_CPU_TIME && life.system > life.user)
		notify(notifier,
		       "no samples, so no flame graph: its time was spent in the kernel, which was not sampled; that needs root or CAP_PERFMON");
	else if (lacks_kernel && life.user >= MAX(NOTABLE_CPU_TIME, 10 * header_clock_period(header)))
		notify(notifier,
		       "no samples, so no flame graph: its threads were too short-lived for this rate (-F), or it is set-uid or unreadable, and so hidden from all but root");
	else
		notify(notifier,
		       "no samples, so no flame graph: the program used too little CPU time%s for this rate of sampling%s",
		       lacks_kernel ? " outside the kernel" : "",
		       options->off_cpu ? "" : "; --off-cpu shows where it waits");
}

static struct wick_error *show(const struct recording_arguments *arguments, const struct health *health,
			       struct lifetime life, const struct invocation *invocation)
{
	const struct record_options *options = &arguments->record;
	const char *path = options->output;
	AUTO(text_release) struct text page = { 0 };
	text_add(&page, path, strlen(path) - (ends_with(path, ".data") ? strlen(".data") : 0));
	text_add_string(&page, ".html");
	struct overview_options overview = { text_string(&page),
					     health,
					     terminal_width_of(STDERR_FILENO),
					     { arguments->omits_source },
					     life };
	TRY_ALLOC(!page.failed);
	AUTO(input_release) struct input_arguments input = PROFILE_INPUT_DEFAULTS;
	TRY_ALLOC(vec_push(&input.session.paths, path));
	input.session.wall = options->off_cpu && health->samples;
	input.session.has_account = true;
	input.session.force = true; /* some file systems give every file another owner */
	input.session.symbols.search.processes = *target_tasks(&options->target);
	AUTO(session_drop) struct session *session = NULL;
	TRY(input_open(&input, invocation, &session));
	if (!health->samples) {
		tell_of_no_samples(options, session->header, overview.lifetime);
		return file_keep_as_old(overview.page); /* it shows the recording that was just replaced */
	}
	/* Standard output is the command's, and may be a file that it has written. */
	struct sink sink = { .fd = STDERR_FILENO, .name = "standard error", .before_writing = progress_end };
	return overview_print(session, &overview, &sink);
}

static struct wick_error *run(void *parsed, struct invocation *invocation)
{
	struct recording_arguments *arguments = parsed;
	struct record_options *options = &arguments->record;
	invocation->status = EXIT_USAGE;
	TRY(check(options, invocation));
	options->default_frequency = PROFILE_FREQUENCY;
	struct record_totals totals = { 0 };
	TRY(recording_prepare(arguments, invocation));
	TRY(event_specs_refuse_traces(&options->events));
	TRY(check_clock(options));
	struct workload workload;
	struct lifetime before = read_account(options);
	TRY(recording_make(arguments, invocation, &totals, &workload));
	struct lifetime life =
		watches_only_command(options)
			? lifetime_of(&workload, !invocation->signal && !options->target.no_inherit)
			: lifetime_since(before, options);
	AUTO(text_release) struct text new_name = { 0 };
	TRY(recording_find_again(options, &totals, &new_name));
	/* The overview tells what has no name, and is worth having even if the recording cannot grow. */
	struct wick_error *unembedded =
		arguments->embeds ? recording_embed(options, invocation, &(struct notifier){ 0 }) : NULL;
	struct wick_error *error = show(arguments, &totals.health, life, invocation);
	recording_tell_death(options, invocation);
	/* That is how Java and shells end on a signal that they have caught, such as the user's Ctrl-C. */
	bool was_stopped = invocation->signal && invocation->status == 128 + invocation->signal;
	if (invocation->status && !was_stopped)
		notify(&options->notifier, "%s failed, with status %d", *options->target.command,
		       invocation->status);
	return error_first(error, unembedded);
}

const struct command profile_command = {
	.name = "profile",
	.summary = "find out where a program spends its time, and draw a flame graph",
	.operands = "[-- COMMAND [ARGUMENTS]]",
	.examples = "  perfwick profile -- ./job --size 100\n"
		    "  perfwick profile --off-cpu -- ./job   waiting time too\n"
		    "  perfwick profile -p 1234              until Ctrl-C\n"
		    "  perfwick profile -p 1234 -- sleep 10  for ten seconds\n",
	.syntax = { { { profile_options }, RECORDING_OPTION_GROUPS }, .hints = hints },
	.uses_store = true,
	.arguments_size = sizeof(struct recording_arguments),
	.defaults = &(const struct recording_arguments){ { .call_graph = { CALL_GRAPH_LIVE },
							   .output = "perf.data",
							   .zstd_level = PROFILE_ZSTD_LEVEL },
							 .embeds = true },
	.run = run,
	.release = recording_release,
};
