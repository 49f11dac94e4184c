#include "cli/recording.h"

#include <errno.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "cli/input.h"
#include "session/embed.h"

DEFINE_OPTION_PARSER(event_specs)
DEFINE_OPTION_PARSER(ring_size)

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
const struct option_spec target_options[] = {
	{ 'p', "pid", OPTION_VALUE, FIELD(pids), "sample these running processes", "IDS", ids_option },
	{ 't', "tid", OPTION_VALUE, FIELD(tids), "sample these running threads", "IDS", ids_option },
	{ 'a', "all-cpus", OPTION_FLAG, FIELD(all_cpus), "sample whatever runs" },
	{ 'C', "cpu", OPTION_VALUE, FIELD(cpus), "sample whatever runs on these CPUs, such as 0,2-3", "CPUS",
	  cpus_option },
	{ 'G', "cgroup", OPTION_VALUE, FIELD(cgroup), "sample whatever runs in this cgroup", "NAME",
	  string_option },
	{ 'i', "no-inherit", OPTION_FLAG, FIELD(no_inherit), "leave out new threads and processes" },
	{ 0 },
};

const struct option_spec sampling_options[] = {
	{ 'e', "event", OPTION_VALUE, FIELD(events),
	  "what to count, such as page-faults or cycles:u\n(cycles, or cpu-clock without hardware counters)",
	  "EVENTS", event_specs_option },
	{ 'c', "count", OPTION_VALUE, FIELD(period), "take a sample every N events, in place of -F", "N",
	  count_option },
	{ 'm', "mmap-pages", OPTION_VALUE, FIELD(ring_size), "each CPU's buffer, in pages or with K, M or G",
	  "SIZE", ring_size_option },
	{ 'N', "no-buildid-cache", OPTION_FLAG, offsetof(struct recording_arguments, stores_nothing),
	  "keep no copies of the sampled binaries in ~/.debug" },
	{ 0 },
};

/* Keeps the signals that end a recording, or that a failed write raises, from ending the process. */
static struct wick_error *catch_signals(struct record_control *control)
{
	sigset_t caught;
	sigemptyset(&caught);
	sigaddset(&caught, SIGINT);
	sigaddset(&caught, SIGTERM);
	sigaddset(&caught, SIGPIPE);
	sigaddset(&caught, SIGXFSZ);
	struct sigaction hangup;
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&caught, SIGHUP);
	signal(SIGCHLD, SIG_DFL); /* if it is ignored, the command's status is thrown away */
	control->stop = signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK);
	if (control->stop < 0 || sigprocmask(SIG_BLOCK, &caught, &control->signal_mask))
		return error_from_errno(errno, "cannot catch signals");
	return NULL;
}

/* Returns the signal that asked for the end, or 0. */
static int release_signals(const struct record_control *control)
{
	int number = 0;
	for (struct signalfd_siginfo info; read(control->stop, &info, sizeof(info)) == sizeof(info);)
		if (info.ssi_signo != SIGPIPE && info.ssi_signo != SIGXFSZ)
			number = (int)info.ssi_signo;
	close(control->stop);
	sigprocmask(SIG_SETMASK, &control->signal_mask, NULL);
	return number;
}

static void tell_how_to_stop(void *notifier)
{
	notify(notifier, "recording; press Ctrl-C to stop");
}

struct wick_error *recording_check_output(const char *path)
{
	if (!strcmp(path, "-") && isatty(STDOUT_FILENO))
		return error_new(
			"a recording is not text, so it cannot go to a terminal; redirect it or name a file with -o");
	return NULL;
}

struct wick_error *recording_make(struct recording_arguments *arguments, struct invocation *invocation,
				  struct record_totals *totals)
{
	struct record_options *options = &arguments->record;
	options->kernel = &running_kernel;
	options->notifier = terminal_notifier(arguments->quiet);
	options->command = *invocation->operands ? invocation->operands : NULL;
	options->own_arguments = invocation->words;
	options->store = arguments->stores_nothing ? NULL : invocation_store(invocation);
	if (!options->store && !arguments->stores_nothing)
		notify(&options->notifier,
		       "HOME is not set, so the binaries are not kept; --buildid-dir names a folder for them");
	struct record_control control = { .on_start = options->command ? NULL : tell_how_to_stop,
					  .context = &options->notifier };
	invocation->status = EXIT_NOT_RECORDED;
	TRY(catch_signals(&control));
	struct workload workload = WORKLOAD_INIT;
	struct wick_error *error = record_run(options, &control, &workload, totals);
	int received = release_signals(&control);
	/* Ctrl-C has reached the command too. */
	if (received == SIGINT)
		workload_allow_time(&workload);
	workload_end(&workload);
	TRY(error);
	invocation->status = WIFEXITED(workload.status) ? WEXITSTATUS(workload.status) : 0;
	invocation->signal = WIFSIGNALED(workload.status) ? WTERMSIG(workload.status) : received;
	return NULL;
}

struct wick_error *recording_embed(const struct record_options *options, const struct invocation *invocation,
				   const struct notifier *notifier)
{
	AUTO(input_release) struct input_arguments input = { .quiet = !notifier->emit };
	input.session.symbols.search.processes = options->pids.len ? options->pids : options->tids;
	TRY(input_prepare(&input, invocation));
	signal(SIGXFSZ, SIG_IGN); /* a limit on the file's size is then an error like any other */
	return embed_symbols(options->output, &input.session.symbols, notifier);
}

void recording_release(void *arguments)
{
	record_options_release(&((struct recording_arguments *)arguments)->record);
}
