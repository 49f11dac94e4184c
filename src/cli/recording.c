#include "cli/recording.h"

#include <errno.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <sys/stat.h>

#include "cli/input.h"
#include "script/event_list.h"
#include "session/embed.h"

DEFINE_OPTION_PARSER(ring_sizes)

struct wick_error *frequency_option(void *field, const char *text)
{
	return frequency_parse(field, text);
}

struct wick_error *zstd_level_option(void *field, const char *text)
{
	return zstd_level_parse(field, text);
}

struct wick_error *call_graph_option(void *field, const char *text)
{
	return call_graph_parse(field, text);
}

#define FIELD(name) offsetof(struct recording_arguments, record.name)
const struct option_spec sampling_options[] = {
	{ 'c', "count", OPTION_VALUE, FIELD(period), "take a sample every N events, in place of -F", "N",
	  count_option },
	{ 'm', "mmap-pages", OPTION_VALUE, FIELD(ring_sizes),
	  "each CPU's buffer, in pages or with K, M or G;\nafter a comma, that of a hardware trace", "SIZE",
	  ring_sizes_option },
	{ 0, "off-cpu", OPTION_FLAG, FIELD(off_cpu), "record where threads wait too, and for how long" },
	{ 'N', "no-buildid-cache", OPTION_FLAG, offsetof(struct recording_arguments, stores_nothing),
	  "keep no copies of the sampled binaries in ~/.debug" },
	{ 0 },
};

/* What the recorder's hooks are given. */
struct occasion {
	const struct record_options *options;
	const struct invocation *invocation;
};

static void tell_how_to_stop(void *context)
{
	const struct occasion *occasion = context;
	notify(&occasion->options->notifier, "recording; press Ctrl-C to stop");
}

static struct wick_error *embed_in_file(void *context)
{
	const struct occasion *occasion = context;
	return recording_embed(occasion->options, occasion->invocation, &occasion->options->notifier);
}

static void list_events(void *context, const struct header *header, const char *argument)
{
	const struct occasion *occasion = context;
	struct event_list_options options = { .attributes = !strcmp(argument, "-v"),
					      .rates = !strcmp(argument, "-F"),
					      .groups = !strcmp(argument, "-g") };
	AUTO(text_release) struct text list = { 0 };
	struct wick_error *error = *argument && !has_word("-v -F -g", argument)
					   ? error_new("evlist takes -v, -F or -g, and not '%s'", argument)
					   : event_list_add(header, &options, &list);
	if (error)
		notify(&occasion->options->notifier, "%s", error_message(error));
	error_free(error);
	fputs(text_string(&list), stderr);
}

/* SIGUSR2 asks for a new file or a snapshot. Without --switch-output or -S it does nothing, as in perf. */
static struct wick_error *record_with_requests(struct record_options *options, struct record_control *control,
					       struct workload *workload, struct record_totals *totals)
{
	sigset_t request;
	sigemptyset(&request);
	sigaddset(&request, SIGUSR2);
	sigprocmask(SIG_BLOCK, &request, NULL);
	AUTO(fd_close) int fd = control->request =
		record_takes_requests(options) ? signalfd(-1, &request, SFD_CLOEXEC | SFD_NONBLOCK) : -1;
	if (record_takes_requests(options) && fd < 0)
		return error_from_errno(errno, "cannot catch signals");
	struct wick_error *error = record_run(options, control, workload, totals);
	signal(SIGUSR2, SIG_IGN);
	return error;
}

struct wick_error *recording_check_output(const char *path)
{
	if (!strcmp(path, "-") && isatty(STDOUT_FILENO))
		return error_new(
			"a recording is not text, so it cannot go to a terminal; redirect it or name a file with -o");
	return NULL;
}

struct wick_error *recording_prepare(struct recording_arguments *arguments, struct invocation *invocation)
{
	struct record_options *options = &arguments->record;
	options->kernel = command_kernel();
	options->notifier = terminal_notifier(arguments->quiet);
	TRY(target_take_command(&options->target, invocation));
	if (options->target.command && options->output &&
	    files_are_one(*options->target.command, options->output))
		return invocation_misuse(
			invocation,
			error_new("-o names the recording, and %s is the program", options->output));
	options->is_steered = arguments->control;
	options->own_arguments = invocation->words;
	struct event_scope scope = events_scope(&options->target, options->notifier, invocation);
	scope.may_run_loader = !arguments->only_plans;
	struct wick_error *mistake = selection_resolve(&arguments->selection, &scope, &options->events);
	if (mistake)
		return invocation_misuse(invocation, mistake);
	invocation->status = EXIT_NOT_RECORDED;
	return NULL;
}

struct wick_error *recording_make(struct recording_arguments *arguments, struct invocation *invocation,
				  struct record_totals *totals, struct workload *workload)
{
	struct record_options *options = &arguments->record;
	bool stores = !arguments->stores_nothing && !options->lists_nothing;
	options->store = stores ? invocation_store(invocation) : NULL;
	if (stores && !options->store)
		notify(&options->notifier,
		       "HOME is not set, so the binaries are not kept; --buildid-dir names a folder for them");
	AUTO(control_close) struct control channel = { 0 };
	struct wick_error *error = arguments->control ? control_open(&channel, arguments->control) : NULL;
	if (error)
		return invocation_misuse(invocation, error_wrap(error, "--control"));
	struct caught_signals signals;
	TRY(signals_catch(&signals));
	struct occasion occasion = { options, invocation };
	struct record_control control = { signals.fd,
					  signals.previous,
					  options->target.command ? NULL : tell_how_to_stop,
					  &occasion,
					  .on_file = arguments->embeds ? embed_in_file : NULL,
					  .channel = arguments->control ? &channel : NULL,
					  .on_list = list_events };
	*workload = WORKLOAD_INIT;
	error = record_with_requests(options, &control, workload, totals);
	return target_conclude(&signals, workload, error, invocation, &options->notifier);
}

/* We die by the same signal, which a shell would lay at our door. */
void recording_tell_death(const struct record_options *options, const struct invocation *invocation)
{
	int number = invocation->signal;
	if (options->target.command && number && number != SIGINT && number != SIGTERM && number != SIGHUP &&
	    number != SIGPIPE)
		notify(&options->notifier, "%s: %s", *options->target.command, strsignal(number));
}

static bool is_at(const char *path, const struct record_totals *totals)
{
	struct stat status;
	return !stat(path, &status) && (S_ISDIR(status.st_mode) ||
					(status.st_dev == totals->device && status.st_ino == totals->inode));
}

struct wick_error *recording_find_again(struct record_options *options, const struct record_totals *totals,
					struct text *path)
{
	if (is_at(options->output, totals))
		return NULL;
	text_format(path, "%s.old", options->output);
	if (!is_at(text_string(path), totals))
		return error_new(
			"%s was moved or removed while it was recorded; -o names a place out of the way",
			options->output);
	notify(&options->notifier,
	       "another recording has taken the name %s, so this one is now %s; -o keeps them apart",
	       options->output, text_string(path));
	options->output = text_string(path);
	return NULL;
}

struct wick_error *recording_embed(const struct record_options *options, const struct invocation *invocation,
				   const struct notifier *notifier)
{
	AUTO(input_release) struct input_arguments input = { .quiet = !notifier->emit };
	input.session.symbols.search.processes = *target_tasks(&options->target);
	TRY(input_prepare(&input, invocation));
	return embed_symbols(options->output, &input.session.symbols, notifier);
}

void recording_release(void *parsed)
{
	struct recording_arguments *arguments = parsed;
	vec_release(&arguments->selection);
	record_options_release(&arguments->record);
}
