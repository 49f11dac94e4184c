/* perfwick stat */
#include <errno.h>
#include <sys/wait.h>
#include <time.h>

#include "cli/attr_log.h"
#include "cli/events.h"
#include "cli/input.h"
#include "cli/recording.h"
#include "cli/stat_options.h"
#include "cli/targets.h"
#include "kernel/pmu.h"
#include "stat/replay.h"
#include "stat/stat.h"

/* Ctrl-C reaches the command too, which may be a shell or a debugger that carries on. */
static enum interruption take_signals(void *context)
{
	struct caught_signals *signals = context;
	signals_take(signals);
	return signals->is_final   ? INTERRUPTION_FINAL
	       : signals->received ? INTERRUPTION_SHARED
				   : INTERRUPTION_NONE;
}

static struct wick_error *check(const struct stat_arguments *arguments)
{
	if (arguments->output && arguments->log_fd)
		return error_new("-o does not go with --log-fd");
	if (arguments->appends && !arguments->output && !arguments->log_fd)
		return error_new("--append needs -o or --log-fd");
	if (arguments->asks_for_grouped_digits && arguments->stat.layout.separator)
		return error_new("-B does not go with -x");
	if (arguments->core_kind && arguments->pmu_pattern)
		return error_new("--cputype does not go with --pmu-filter");
	return NULL;
}

static struct wick_error *choose_pmus(struct stat_arguments *arguments, struct text *pattern)
{
	struct event_scope *scope = &arguments->stat.scope;
	const char *wanted = arguments->core_kind ? arguments->core_kind : arguments->pmu_pattern;
	if (!wanted)
		return NULL;
	AUTO(pmu_set_release) struct pmu_set pmus = { 0 };
	TRY(pmu_set_load(&pmus, scope->kernel));
	text_format(pattern, "cpu_%s", wanted);
	scope->pmu_pattern = pmu_set_find(&pmus, text_string(pattern)) ? pattern->data : wanted;
	scope->pattern_is_for_cores = arguments->core_kind;
	vec_each(pmu, &pmus)
		if (pmu_matches(pmu, scope->pmu_pattern) && (pmu->is_core || !arguments->core_kind))
			return NULL;
	return error_new("this machine has no %s named %s", arguments->core_kind ? "kind of core" : "PMU",
			 wanted);
}

struct output {
	struct sink sink;
	int own_fd;
	size_t heading; /* the size of the line that starts a file */
};

static struct wick_error *open_output(const struct stat_arguments *arguments, struct output *output)
{
	struct sink *sink = &output->sink;
	*output = (struct output){ { .fd = STDERR_FILENO, .name = "standard error" }, -1 };
	if (arguments->log_fd) {
		*sink = (struct sink){ .fd = arguments->log_fd, .name = "the descriptor of --log-fd" };
		if (arguments->appends)
			lseek(sink->fd, 0, SEEK_END);
	} else if (arguments->output && strcmp(arguments->output, "-") != 0 && !arguments->is_quiet) {
		TRY(sink_open(sink, arguments->output, arguments->appends));
		output->own_fd = sink->fd;
		char date[32];
		if (!arguments->stat.layout.is_json && ctime_r(&(time_t){ time(NULL) }, date))
			text_format(&sink->text, "# started on %s\n", date);
		output->heading = sink->text.len;
	}
	if (arguments->stat.layout.clears_screen && !isatty(sink->fd))
		return error_new("--interval-clear needs a terminal, and %s is none", sink->name);
	return NULL;
}

/* A failure before the first counts leaves the file as it was. */
static struct wick_error *close_output(struct output *output, struct wick_error *error)
{
	if (error && output->sink.displaces && output->sink.text.len == output->heading)
		text_release(&output->sink.text);
	else
		error = error_first(error, sink_finish(&output->sink));
	fd_close(&output->own_fd);
	return error;
}

/*
 * As in perf, a command that a signal ended gives 128 and its number. One that outlived it has the last word.
 */
static void conclude(const struct stat_options *options, int status, int received,
		     struct invocation *invocation)
{
	char *const *command = options->target.command;
	if (command && WIFSIGNALED(status))
		notify(&options->scope.notifier, "%s: %s", *command, strsignal(WTERMSIG(status)));
	invocation->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
	invocation->signal = !command || WIFSIGNALED(status) || options->runs != 1 ? received : 0;
}

static struct wick_error *count(struct stat_arguments *arguments, struct agenda *agenda, struct sink *output,
				struct invocation *invocation)
{
	const struct stat_options *options = &arguments->stat;
	struct caught_signals signals;
	TRY(signals_catch(&signals));
	/* As in perf, counts that go into a pipe are printed by its reader. */
	bool is_silent = arguments->is_quiet || stat_takes_stdout(options);
	struct stat_steering steering = { signals.fd, take_signals, &signals, signals.previous,
					  &arguments->control };
	int status = 0;
	struct wick_error *error = stat_count(options, agenda, &steering, is_silent ? NULL : output, &status);
	invocation->signal = signals_release(&signals);
	TRY(error);
	conclude(options, status, signals.received, invocation);
	return NULL;
}

static void locale_drop(const locale_t *locale)
{
	if (*locale)
		freelocale(*locale);
}

static struct wick_error *run_counting(void *parsed, struct invocation *invocation)
{
	struct stat_arguments *arguments = parsed;
	struct stat_options *options = &arguments->stat;
	TRY(target_take_command(&options->target, invocation));
	options->scope = events_scope(&options->target, terminal_notifier(arguments->is_quiet), invocation);
	options->layout.shows_missing = arguments->is_verbose;
	AUTO(locale_drop) locale_t locale = newlocale(LC_NUMERIC_MASK, "", (locale_t)0);
	options->layout.locale = locale;

	AUTO(text_release) struct text pattern = { 0 };
	AUTO(agenda_release) struct agenda agenda = { 0 };
	struct wick_error *error = check(arguments);
	error = error ? error : choose_pmus(arguments, &pattern);
	error = error ? error : agenda_choose_events(&agenda, options);
	if (error)
		return invocation_misuse(invocation, error);

	AUTO(attr_log_release) struct attr_log log = attr_log_over(options->scope.kernel, 2);
	if (arguments->is_verbose)
		options->scope.kernel = &log.kernel;
	struct output output;
	error = open_output(arguments, &output);
	error = error ? error : count(arguments, &agenda, &output.sink, invocation);
	return close_output(&output, error);
}

static struct wick_error *run_recording(void *parsed, struct invocation *invocation)
{
	struct stat_arguments *arguments = parsed;
	struct stat_options *options = &arguments->stat;
	options->recording = arguments->output	      ? MOVE(arguments->output)
			     : is_pipe(STDOUT_FILENO) ? "-"
						      : "perf.data";
	options->own_arguments = invocation->words;
	if (arguments->appends && !arguments->log_fd)
		return invocation_misuse(invocation, error_new("--append cannot add to a recording"));
	TRY(recording_check_output(options->recording));
	return run_counting(arguments, invocation);
}

/* Takes the counts that wait in `output` to a file beside it, and makes the `cause` say so. */
static struct wick_error *divert_partial(struct output *output, struct wick_error **cause)
{
	struct sink *sink = &output->sink;
	AUTO(output_file_close) struct output_file file = OUTPUT_FILE_INIT;
	AUTO(text_release) struct text counts = sink->text;
	sink->text = (struct text){ 0 };
	output->heading = 0;
	TRY(output_file_open(&file, sink->name, 0666));
	TRY(output_file_spare_earlier(&file, ""));
	int code = counts.failed ? ENOMEM : write_all(file.fd, counts.data, counts.len);
	if (code)
		return error_from_errno(code, "cannot write %s", file.path);
	TRY(output_file_publish(&file));
	*cause = output_file_blame_partial(&file, sink->name, *cause);
	return NULL;
}

static struct wick_error *run_report(void *parsed, struct invocation *invocation)
{
	struct stat_arguments *arguments = parsed;
	struct stat_options *options = &arguments->stat;
	options->scope.notifier = terminal_notifier(false);
	AUTO(locale_drop) locale_t locale = newlocale(LC_NUMERIC_MASK, "", (locale_t)0);
	options->layout.locale = locale;
	struct wick_error *error = check(arguments);
	error = error ? error : stat_layout_check(&options->layout);
	if (error)
		return invocation_misuse(invocation, error);
	const char *input = arguments->input ?: input_usual_path();
	if (arguments->output && files_are_one(input, arguments->output))
		return error_new("cannot write %s: it is the input", arguments->output);
	struct output output;
	error = open_output(arguments, &output);
	error = error ? error
		      : input_blame_pipe(input, stat_replay(input, arguments->forces, options, &output.sink));
	if (error && sink_would_destroy(&output.sink) && output.sink.text.len > output.heading) {
		struct wick_error *failure = divert_partial(&output, &error);
		error = error_first(failure, error);
	}
	return close_output(&output, error);
}

static void release(void *parsed)
{
	struct stat_arguments *arguments = parsed;
	stat_options_release(&arguments->stat);
	control_close(&arguments->control);
}

static const struct stat_arguments defaults = { .stat = { .runs = 1, .layout.groups_digits = true } };

#define COUNTING_SYNTAX                                                                                      \
	{                                                                                                    \
		{ { selection_options, offsetof(struct stat_arguments, stat.selection), "exclude-perf" },    \
		  { stat_event_options },                                                                    \
		  { target_options, offsetof(struct stat_arguments, stat.target) },                          \
		  { stat_run_options },                                                                      \
		  { stat_grouping_options },                                                                 \
		  { stat_output_options } },                                                                 \
			&perf_stat_flags                                                                     \
	}

static const struct command stat_record_command = {
	.name = "stat record",
	.summary = "count events, and store the counts in the recording that -o names (perf.data)",
	.operands = "[-- COMMAND [ARGUMENTS]]",
	.examples = "  perfwick stat record -I 1000 -o counts.data -- ./program\n",
	.syntax = COUNTING_SYNTAX,
	.arguments_size = sizeof(struct stat_arguments),
	.defaults = &defaults,
	.run = run_recording,
	.release = release,
};

static const struct perf_flags perf_stat_report_flags = {
	"Ai", "input no-aggr per-cache per-cluster per-core per-die per-node per-socket per-thread"
};

static const struct command stat_report_command = {
	.name = "stat report",
	.summary = "print the counts of a recording",
	.examples = "  perfwick stat report -i counts.data -x,\n",
	.syntax = { { { stat_input_options },
		      { stat_grouping_options, 0, "per-cache per-cluster per-node hybrid-merge" },
		      { stat_output_options, 0,
			"metric-only table summary no-csv-summary interval-clear verbose quiet" } },
		    &perf_stat_report_flags },
	.arguments_size = sizeof(struct stat_arguments),
	.defaults = &defaults,
	.run = run_report,
	.release = release,
};

/* perf takes any start of a subcommand's word, from three letters on, and takes it after options too. */
static bool names(const char *command, char *const *operands)
{
	const char *word = *operands;
	return word && strcmp(operands[-1], "--") != 0 && strlen(word) > 2 && starts_with(command, word);
}

static struct wick_error *run(void *parsed, struct invocation *invocation)
{
	char *const *operands = invocation->operands;
	bool reports = names("report", operands);
	if (!reports && !names("record", operands))
		return run_counting(parsed, invocation);
	/* Before the word, most options would do nothing for a report, and -o would mean another file. */
	if (reports ? strcmp(operands[-1], "stat") != 0 : ((struct stat_arguments *)parsed)->output != NULL)
		return invocation_misuse(invocation,
					 error_new("stat: put the options after '%s'", *operands));
	invocation->operands++;
	return command_parse_and_run(reports ? &stat_report_command : &stat_record_command, parsed,
				     invocation);
}

const struct command stat_command = {
	.name = "stat",
	.summary = "count events",
	.operands = "[-- COMMAND [ARGUMENTS]]",
	.examples = "  perfwick stat -r 10 -- ./program\n"
		    "  perfwick stat -e page-faults,context-switches -I 1000 -p 1234\n",
	.syntax = COUNTING_SYNTAX,
	.arguments_size = sizeof(struct stat_arguments),
	.defaults = &defaults,
	.run = run,
	.release = release,
	.subcommands = (const struct command *const[]){ &stat_record_command, &stat_report_command, NULL },
};
